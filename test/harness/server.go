package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// ServerNamespace is where servers read the Secrets that Clusters name.
const ServerNamespace = "default"

// Server is a "stackbridge serve". It gets the Cluster of the Git delivery when an environment needs it.
type Server struct {
	*sandbox.Server
	rig *Rig

	adding  sync.Mutex
	gitRoot *sandbox.Root
	gitSpec Fields
}

// StartServer starts a further server, by default with a database schema of its own.
func (r *Rig) StartServer(ctx context.Context, options sandbox.ServerOptions) (*Server, error) {
	started, err := r.Sandbox.StartServer(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &Server{Server: started, rig: r}
	if err := s.Apply(ctx, s.ClusterDocument(Direct.Cluster, nil)); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// command prepares one of the sandbox's programs, to run outside the checkout.
func (s *Server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	path := filepath.Join(s.rig.BinDir, program)
	if program == "stackbridge" {
		path = s.Program()
	} else if filepath.IsAbs(program) {
		path = program
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = s.Environ()
	cmd.Dir = s.rig.Dir
	return cmd
}

var leaseAcquired = regexp.MustCompile(`lease acquired.*cluster\W+` + Direct.Cluster + `\b`)

// Leases counts the times that the server has taken charge of the Cluster of the direct delivery.
func (s *Server) Leases(tb testing.TB) int {
	tb.Helper()
	return len(leaseAcquired.FindAllString(s.Logged(tb), -1))
}

// Logged returns the server's log so far.
func (s *Server) Logged(tb testing.TB) string {
	tb.Helper()
	log, err := os.ReadFile(s.Log)
	Check(tb, err)
	return string(log)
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
