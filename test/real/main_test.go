// Package real_test drives the built binary against one sandbox with the real node, where Pods are containers.
//
// The test binary runs itself again in the node's namespaces, from which nothing can be downloaded.
package real_test

import (
	"context"
	"flag"
	"log"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

var rig *harness.Rig

func TestMain(m *testing.M) {
	ctx := context.Background()
	inside, err := sandbox.Isolated(ctx)
	switch {
	case err != nil:
	case inside:
		err = runTests(ctx, m)
	default:
		err = runAndWatchHost(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runTests(ctx context.Context, m *testing.M) (err error) {
	// The tests mostly wait, so more run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		return err
	}
	if rig, err = harness.StartReal(ctx); err != nil {
		return err
	}
	m.Run()
	return rig.Stop()
}

func parallelEnv(t *testing.T) *harness.Env {
	t.Parallel()
	return rig.NewEnv(t, harness.Direct)
}
