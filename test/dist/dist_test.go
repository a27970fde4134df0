// Package dist_test checks what "make dist" and "make image" build. The tests in e2e and real install and run it.
package dist_test

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const (
	checkout = "../.."
	version  = "1.2.3-rc.1"
	image    = "registry.example.com:5000/platform/stackbridge"
)

func TestDist(t *testing.T) {
	t.Parallel()
	dist := harness.MakeDist(t, "VERSION=v"+version, "IMAGE="+image)

	t.Run("every file has its checksum", func(t *testing.T) {
		var want strings.Builder
		for _, name := range []string{
			fmt.Sprintf("stackbridge-%s-%s-%s.tar.gz", version, runtime.GOOS, runtime.GOARCH),
			"stackbridge-" + version + ".tgz",
			"stackbridge-image-" + version + ".tar",
			"stackbridge-olm-bundle-" + version + ".tar.gz",
		} {
			fmt.Fprintf(&want, "%x  %s\n", sha256.Sum256(read(t, string(dist), name)), name)
		}
		if got := string(read(t, string(dist), "checksums.txt")); got != want.String() {
			t.Errorf("got\n%swant\n%s", got, &want)
		}
	})

	t.Run("the binary is static, and knows its version", func(t *testing.T) {
		binary := dist.Binary(t)
		says(t, exec.Command(binary, "version"), "stackbridge v"+version+" ")
		build, err := buildinfo.ReadFile(binary)
		harness.Check(t, err)
		if !strings.Contains(build.String(), "CGO_ENABLED=0") {
			t.Errorf("it was built with cgo:\n%s", build)
		}
		read(t, filepath.Dir(binary), "LICENSE")
	})

	t.Run("the image has the same binary", func(t *testing.T) {
		root := unpack(t, imageFor(t, archivedImage(t, string(dist)), runtime.GOARCH))
		if !bytes.Equal(read(t, root, "usr/local/bin/stackbridge"), read(t, dist.Binary(t), "")) {
			t.Error("the two differ")
		}
	})

	t.Run("the chart runs the release's image", func(t *testing.T) {
		helm, err := sandbox.Tool(t.Context(), "helm")
		harness.Check(t, err)
		says(t, exec.Command(helm, "template", dist.Chart(t), "--set=existingSecret=settings"), image+":"+version)
	})

	t.Run("the bundle", func(t *testing.T) { checkBundle(t, dist.Unpack(t, "*-olm-bundle-*"), image) })
}

func TestDistRefusesWhatCannotNameAnImage(t *testing.T) {
	for variable, want := range map[string]string{
		"VERSION=1.2":                        "write it like 1.2.3",
		"VERSION=1.2.3+build":                "write it like 1.2.3",
		"IMAGE=registry.example.com/app:1.0": "leave out the tag",
		"IMAGE=registry.example.com/App":     "write it like registry.example.com/stackbridge",
	} {
		refuses(t, exec.Command("make", "-C", checkout, "dist", "PLATFORMS=", "DIST="+t.TempDir(), variable), want)
	}
}

func TestImageNeedsAPlatformWithLinux(t *testing.T) {
	refuses(t, exec.Command("make", "-C", checkout, "image", "PLATFORMS=darwin/arm64", "DIST="+t.TempDir()), "add linux/amd64")
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	harness.Check(t, err)
	return content
}

func says(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		t.Errorf("%s (error: %v) does not say %q:\n%s", cmd, err, want, output)
	}
}

func refuses(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
		t.Errorf("%s: want a failure that says %q, got %v:\n%s", cmd, want, err, output)
	}
}
