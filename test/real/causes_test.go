package real_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/causes"
	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestReportedCauses(t *testing.T) {
	t.Parallel()
	causes.Run(t, rig, causes.ReportedOnRealNode, pushRootImage(t, "example.com/causes:reported"))
}

func TestKnownCauses(t *testing.T) {
	t.Parallel()
	causes.Run(t, rig, causes.KnownOnRealNode, pushRootImage(t, "example.com/causes:known"))
}

// pushRootImage pushes a shell that runs as root, as many public images do, and returns its name.
func pushRootImage(t *testing.T, name string) string {
	t.Helper()
	image, err := sandbox.Busybox(t.Context())
	harness.Check(t, err)
	image.User = ""
	image.Texts["/etc/passwd"] = "root:x:0:0::/:/bin/sh\n"
	harness.Check(t, rig.PushImage(t.Context(), name, image))
	return name
}
