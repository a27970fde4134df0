// Command stackbridge is the server and its command line.
package main

import (
	"context"
	"os"
	_ "time/tzdata" // The image has no time zone files.

	"github.com/stackbridge/stackbridge/pkg/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
