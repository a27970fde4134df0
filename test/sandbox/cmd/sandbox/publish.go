package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

func runPublish(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args, "DIR")
	dir, err := filepath.Abs(flags.Arg(0))
	if err != nil {
		return err
	}
	charts, _ := fs.Glob(os.DirFS(dir), "charts/*/Chart.yaml") // fails only on a malformed pattern
	deploy := filepath.Join(dir, "deploy")
	_, noDeploy := os.Stat(deploy)
	if len(charts) == 0 && noDeploy != nil {
		return fmt.Errorf("%s has neither charts/*/Chart.yaml nor deploy/", dir)
	}
	current, running, err := loadState()
	if err != nil {
		return err
	}
	sources := current.Sources
	if !running || sources.Registry == "" {
		return errors.New("no sandbox with a registry is running; start one with: make sandbox")
	}

	for _, file := range charts {
		chart := filepath.Dir(file)
		if err := sources.PushChart(ctx, filepath.Join(dir, chart), "charts", ""); err != nil {
			return err
		}
		fmt.Printf("Pushed %s to oci://%s/charts\n", chart, sources.Registry)
	}
	if noDeploy == nil {
		repository := filepath.Base(dir)
		if _, err := sources.PushGit(ctx, deploy, repository, "main", "v1.0.0"); err != nil {
			return err
		}
		fmt.Printf("Pushed deploy to %s/%s, branch main, tag v1.0.0\n", sources.Git, repository)
	}
	return nil
}
