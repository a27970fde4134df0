package causes_test

import (
	"context"
	"flag"
	"log"
	"testing"

	"github.com/stackbridge/stackbridge/test/causes"
	"github.com/stackbridge/stackbridge/test/harness"
)

// image is never pulled, because the node is simulated.
const image = "example.com/app:1"

var rig *harness.Rig

func TestMain(m *testing.M) {
	// The cases mostly wait. One that does holds one of a Flux controller's ten workers, which sets the bound.
	err := flag.Set("test.parallel", "8")
	if err == nil {
		rig, err = harness.Start(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := rig.Stop(); err != nil {
		log.Fatal(err)
	}
}

func TestReported(t *testing.T) {
	t.Parallel()
	causes.Run(t, rig, causes.Reported, image)
}

func TestKnown(t *testing.T) {
	t.Parallel()
	causes.Run(t, rig, causes.Known, image)
}
