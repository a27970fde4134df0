// Package limits_test gives the binary input at, past and far past each limit that needs no server, under a memory cap.
package limits_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// memoryCap is half of what the chart allows the server, which reads documents with the same code.
	memoryCap = 512 * mib
	// patience only ends a command that would run for hours.
	patience = 2 * time.Minute
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "limits")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if binary, err = (&sandbox.Sandbox{BinDir: dir}).Binary(context.Background()); err != nil {
		log.Panic(err)
	}
	m.Run()
}

type outcome struct {
	code   int
	output string
}

// run lets the kernel hold the binary to so many bytes of writable memory. Go's collector is not told of them.
func run(t *testing.T, memory int, input io.Reader, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	script := fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, memory/kib)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, binary}, args...)...)
	// Each thread's stack counts too, so the number of cores must not.
	cmd.Env = []string{"GOMAXPROCS=2"}
	cmd.Stdin = input
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	t.Logf("exit code %d after %s of CPU", cmd.ProcessState.ExitCode(), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return outcome{cmd.ProcessState.ExitCode(), string(output)}
}

func validate(t *testing.T, input string) outcome {
	t.Helper()
	return run(t, memoryCap, strings.NewReader(input), "validate", "-f", "-")
}

// crashed is needed because Go's runtime also exits with 2.
func (o outcome) crashed() bool { return strings.Contains(o.output, "goroutine ") || o.code < 0 }

func (o outcome) accepts(t *testing.T) {
	t.Helper()
	if o.code != 0 {
		t.Errorf("want it accepted, got exit code %d: %.600s", o.code, o.output)
	}
}

func (o outcome) refuses(t *testing.T, limit string) {
	t.Helper()
	if o.code != 2 || o.crashed() || !strings.Contains(o.output, limit) {
		t.Errorf("want a refusal with %q, got exit code %d: %.600s", limit, o.code, o.output)
	}
}

func TestTheCapBites(t *testing.T) {
	t.Parallel()
	const tight = 160 * mib
	run(t, tight, strings.NewReader(values(100)), "validate", "-f", "-").accepts(t)
	if o := run(t, tight, strings.NewReader(values(500_000)), "validate", "-f", "-"); !o.crashed() {
		t.Errorf("the largest input should not fit in %d MiB, got exit code %d: %.600s", tight/mib, o.code, o.output)
	}
}
