// Command stackbridge is the server and its command line.
package main

import (
	"context"
	"os"
	"time"
	_ "time/tzdata" // The image has no time zone files.

	"github.com/stackbridge/stackbridge/pkg/cli"
)

func main() {
	// Helm's TOML library has Go settle the local zone before the embedded ones are known.
	if name := os.Getenv("TZ"); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			time.Local = zone
		}
	}
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
