package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/stackbridge/stackbridge/test/sandbox"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

const (
	stateDir  = ".sandbox"
	stateFile = stateDir + "/state.json"
	envFile   = stateDir + "/env"
	// The supervisor holds this lock for life. While it is held, the recorded
	// process id is the supervisor's and not a later process's.
	aliveLock = stateDir + "/supervisor.lock"
	turnLock  = stateDir + "/command.lock"

	lockRetry = 50 * time.Millisecond
)

// mode is what was asked for.
type mode struct {
	NoServer bool
	AWS      bool
	RealNode bool
	Context  string // set by "try"
}

// covers reports whether a sandbox of this mode will do for the other. AWS and the real node have only to be asked for once.
func (m mode) covers(other mode) bool {
	other.AWS = other.AWS || m.AWS
	other.RealNode = other.RealNode || m.RealNode
	return m == other
}

func (m mode) String() string {
	switch {
	case m.Context != "":
		return fmt.Sprintf("a server for the context %q", m.Context)
	case m.NoServer:
		return "a sandbox without a server"
	case m.RealNode:
		return "a sandbox with a server and the real node"
	case m.AWS:
		return "a sandbox with a server and AWS"
	}
	return "a sandbox with a server, the simulated node and no AWS"
}

// state describes the checkout's background sandbox.
type state struct {
	Mode mode
	Dir  string
	PID  int
	// Server is its URL on the host.
	Server string
	// Network identifies the network namespace of a real node.
	Network string
	Sources sandbox.Sources
	// StandIn is about helm-controller, and SecretsStandIn about External Secrets Operator.
	StandIn, SecretsStandIn bool
}

// takeTurn waits until no other command is starting or stopping this checkout's sandbox.
func takeTurn(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(turnLock)
	_, err = lock.TryLockContext(ctx, lockRetry)
	return func() { _ = lock.Unlock() }, err
}

// loadState returns the zero state if there is no sandbox.
func loadState() (s state, running bool, err error) {
	text, err := os.ReadFile(stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return s, false, nil
	} else if err != nil {
		return s, false, err
	}
	if err := json.Unmarshal(text, &s); err != nil {
		return s, false, fmt.Errorf("%s: %w", stateFile, err)
	}
	lock := flock.New(aliveLock)
	free, err := lock.TryRLock()
	return s, !free, errors.Join(err, lock.Unlock())
}

func (s state) save() error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(stateFile+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(stateFile+".new", stateFile)
}

// stop signals the running supervisor, and reports whether it ended in time.
func (s state) stop(ctx context.Context, signal syscall.Signal, patience time.Duration) bool {
	if s.PID <= 0 || ctx.Err() != nil {
		return false
	}
	_ = syscall.Kill(s.PID, signal) // fails only if it has just ended
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(aliveLock)
	defer func() { _ = lock.Unlock() }()
	ended, _ := lock.TryRLockContext(ctx, lockRetry)
	return ended
}

// remove deletes the data and the record of a sandbox that is not running.
func (s state) remove() error {
	if s.Dir != "" && !strings.HasPrefix(filepath.Base(s.Dir), proc.WorkDirPrefix) {
		return fmt.Errorf("%s names %s, which is not a sandbox's folder", stateFile, s.Dir)
	}
	if err := os.RemoveAll(s.Dir); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(envFile), os.RemoveAll(stateFile))
}

func (s state) describe(status string) {
	use := "source " + envFile
	if s.Mode.RealNode {
		use = "make sandbox-shell"
	}
	fmt.Printf("The sandbox %s.\n  Use it:  %s\n  Logs:    %s\n", status, use, filepath.Join(s.Dir, "logs"))
	if s.Server != "" {
		fmt.Printf("  Server:  %s\n", s.Server)
	}
	switch {
	case s.Mode.Context != "":
		fmt.Printf("  Cluster: your context %s\n", s.Mode.Context)
	case s.Mode.RealNode:
		fmt.Println("  Pods are real containers, in a network of their own.")
	default:
		fmt.Println("  Pods are simulated: no container runs.")
	}
	if s.StandIn {
		fmt.Println("  A stand-in for helm-controller releases the charts; see docs/sandbox.md.")
	}
	if s.Mode.AWS {
		fmt.Println("  moto imitates AWS: no real account is used.")
	}
	if s.SecretsStandIn {
		fmt.Println("  A stand-in for External Secrets Operator serves ExternalSecrets.")
	}
}
