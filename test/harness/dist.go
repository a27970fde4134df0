package harness

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Dist is a folder that "make dist" has filled for this machine's platform.
type Dist string

// MakeDist runs "make dist" with the given variables, as NAME=value.
func MakeDist(tb testing.TB, variables ...string) Dist {
	tb.Helper()
	dir := tb.TempDir()
	args := []string{"-C", "../..", "dist", "DIST=" + dir, "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH}
	run(tb, "make", append(args, variables...)...)
	return Dist(dir)
}

// Unpack extracts the one archive whose name fits the pattern into a new folder outside the checkout.
func (d Dist) Unpack(tb testing.TB, pattern string) (dir string) {
	tb.Helper()
	archives, err := filepath.Glob(filepath.Join(string(d), pattern))
	if len(archives) != 1 {
		tb.Fatalf("%s: want one archive, got %v (error: %v)", pattern, archives, err)
	}
	dir = tb.TempDir()
	run(tb, "tar", "-xzf", archives[0], "-C", dir)
	return dir
}

// Binary unpacks stackbridge, and returns its path.
func (d Dist) Binary(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(d.Unpack(tb, "*-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz"), "stackbridge")
}

// Chart unpacks the chart, and returns its folder.
func (d Dist) Chart(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(d.Unpack(tb, "*.tgz"), "stackbridge")
}

// UseDeployment moves the environment to a server that runs the binary as a Deployment on its control plane says.
func (e *Env) UseDeployment(binary, namespace, name string) {
	e.tb.Helper()
	server, err := e.plane.RunDeployment(e.tb.Context(), binary, namespace, name)
	Check(e.tb, err)
	e.tb.Cleanup(server.Stop)
	e.Server = &Server{Server: server, rig: e.rig}
}

func run(tb testing.TB, program string, args ...string) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), program, args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
