package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/postgres"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// runPostgres ends when standard input closes, so it cannot outlive the test that spawned it.
func runPostgres(ctx context.Context, flags *flag.FlagSet, args []string) (err error) {
	version := flags.Int("version", tools.DefaultPostgres, "major version: 13 or 18")
	parse(flags, args)
	bin, err := installer.Postgres(ctx, *version)
	if err != nil {
		return err
	}
	dir, err := proc.WorkDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	server, err := postgres.New(ctx, bin, filepath.Join(dir, "postgres"), filepath.Join(dir, "postgres.log"))
	if err != nil {
		return err
	}
	if err := server.Start(ctx); err != nil {
		return err
	}
	defer server.Stop()
	fmt.Println(server.URL)

	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	<-ctx.Done()
	return nil
}
