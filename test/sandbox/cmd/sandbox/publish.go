package main

import (
	"context"
	"errors"
	"flag"
	"os"
)

func runPublish(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args, "DIR")
	current, running, err := loadState()
	if err != nil {
		return err
	}
	if !running || current.Sources.Registry == "" {
		return errors.New("no sandbox with a registry is running; start one with: make sandbox")
	}
	return current.Sources.Publish(ctx, flags.Arg(0), os.Stdout)
}
