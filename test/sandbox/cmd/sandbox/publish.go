package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
)

const shop = "examples/shop"

func runPublish(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args, "DIR")
	_, err := publish(ctx, flags.Arg(0))
	return err
}

func runDemo(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args)
	current, err := publish(ctx, shop)
	if err != nil {
		return err
	}
	return current.become("sh", "test/sandbox/demo.sh")
}

// publish first starts the whole command again inside, if the registry cannot be reached from here.
func publish(ctx context.Context, dir string) (state, error) {
	current, running, err := loadState()
	switch {
	case err != nil:
		return current, err
	case !running || current.Sources.Registry == "":
		return current, errors.New("no sandbox with a registry is running; start one with: make sandbox")
	case current.outside():
		return current, current.rerunInside()
	}
	if current.Mode.RealNode && filepath.Clean(dir) == shop {
		if err := current.Sources.PushShopImages(ctx, shop, os.Stdout); err != nil {
			return current, err
		}
	}
	return current, current.Sources.Publish(ctx, dir, os.Stdout)
}
