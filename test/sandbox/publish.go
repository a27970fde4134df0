package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Publish pushes dir/charts/* to oci://<Registry>/charts, and dir/deploy to the Git
// repository named like dir, as branch main and tag v1.0.0. It reports each push.
func (s Sources) Publish(ctx context.Context, dir string, report io.Writer) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	charts, _ := fs.Glob(os.DirFS(dir), "charts/*/Chart.yaml") // fails only on a malformed pattern
	deploy := filepath.Join(dir, "deploy")
	_, noDeploy := os.Stat(deploy)
	if len(charts) == 0 && noDeploy != nil {
		return fmt.Errorf("%s has neither charts/*/Chart.yaml nor deploy/", dir)
	}

	for _, file := range charts {
		chart := filepath.Dir(file)
		if err := s.PushChart(ctx, filepath.Join(dir, chart), "charts", ""); err != nil {
			return err
		}
		fmt.Fprintf(report, "Pushed %s to oci://%s/charts\n", chart, s.Registry)
	}
	if noDeploy == nil {
		repository := filepath.Base(dir)
		if _, err := s.PushGit(ctx, deploy, repository, "main", "v1.0.0"); err != nil {
			return err
		}
		fmt.Fprintf(report, "Pushed deploy to %s/%s, branch main, tag v1.0.0\n", s.Git, repository)
	}
	return nil
}
