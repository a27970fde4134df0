// Package harness drives the stackbridge binary on a sandbox, for the end-to-end
// tests and the benchmarks. It knows the product only as a user does: by its
// commands, its routes and what it does to a cluster.
package harness

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// patience bounds every wait. It is reached only when a test fails.
const patience = 3 * time.Minute

//go:embed testdata
var testdata embed.FS

// Rig is a sandbox that has the test sources, and a server for tests to share.
type Rig struct {
	*sandbox.Sandbox
	Server *Server
	// Chart is the folder of the chart "app". Versions 1.0.0 and 2.0.0 are in
	// the registry and the Helm repository.
	Chart string
}

// Start starts a rig. The caller stops it.
func Start(ctx context.Context) (*Rig, error) {
	return start(ctx, sandbox.Options{Progress: os.Stderr})
}

func start(ctx context.Context, options sandbox.Options) (*Rig, error) {
	box, err := sandbox.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	r := &Rig{Sandbox: box}
	if err := r.prepare(ctx); err != nil {
		return nil, errors.Join(err, box.Stop())
	}
	return r, nil
}

func (r *Rig) prepare(ctx context.Context) (err error) {
	if err := r.publishTestdata(ctx); err != nil {
		return err
	}
	r.Server, err = r.StartServer(ctx, sandbox.ServerOptions{})
	return err
}

func (r *Rig) publishTestdata(ctx context.Context) error {
	if err := os.CopyFS(r.Dir, testdata); err != nil {
		return err
	}
	r.Chart = filepath.Join(r.Dir, "testdata", "chart")
	_, err := r.PushGit(ctx, filepath.Join(r.Dir, "testdata", "deploy"), "deploy", "main", "v1.0.0")
	for _, version := range []string{"1.0.0", "2.0.0"} {
		err = errors.Join(err, r.PushChart(ctx, r.Chart, "charts", version), r.PublishChart(ctx, r.Chart, "stable", version))
	}
	return err
}

// Eventually waits for something that cannot be watched.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	err := wait.PollUntilContextTimeout(tb.Context(), 200*time.Millisecond, patience, true,
		func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		tb.Fatalf("waiting for %s: %v", what, err)
	}
}

// Check ends the test if there is an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
