package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// Server is a "stackbridge serve" that knows the Cluster of every delivery.
type Server struct {
	*sandbox.Server
	rig *Rig
}

// StartServer starts a further server, by default with a database schema of its own.
func (r *Rig) StartServer(ctx context.Context, options sandbox.ServerOptions) (*Server, error) {
	started, err := r.Sandbox.StartServer(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &Server{Server: started, rig: r}
	cmd := s.command(ctx, "stackbridge", "apply", "-f", "-")
	cmd.Stdin = strings.NewReader(r.clusters())
	if output, err := cmd.CombinedOutput(); err != nil {
		s.Stop()
		return nil, fmt.Errorf("applying the clusters: %w\n%s", err, output)
	}
	return s, nil
}

// command prepares one of the sandbox's programs, to run outside the checkout.
func (s *Server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.rig.BinDir, program), args...)
	cmd.Env, cmd.Dir = s.Environ(), s.rig.Dir
	return cmd
}

// Leases counts the times that the server has taken charge of a cluster.
func (s *Server) Leases(tb testing.TB) int {
	tb.Helper()
	log, err := os.ReadFile(s.Log)
	Check(tb, err)
	return bytes.Count(log, []byte("lease acquired"))
}

// AwaitLeases returns the time at which Leases was first seen to reach n, to within 10 ms.
func (s *Server) AwaitLeases(tb testing.TB, n int) time.Time {
	tb.Helper()
	err := wait.PollUntilContextTimeout(tb.Context(), 10*time.Millisecond, patience, true,
		func(context.Context) (bool, error) { return s.Leases(tb) >= n, nil })
	if err != nil {
		tb.Fatalf("waiting for lease %d in %s: %v", n, s.Log, err)
	}
	return time.Now()
}
