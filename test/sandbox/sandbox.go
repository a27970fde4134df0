// Package sandbox runs a Kubernetes control plane with Flux, PostgreSQL, an OCI
// registry and a Git server, and a simulated or a real node.
// docs/sandbox.md says what is real and what is simulated.
//
// A Sandbox and its parts are safe for use by parallel tests.
package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/isolate"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/postgres"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// Options configure a Sandbox. The zero value is a complete one that leaves nothing behind.
type Options struct {
	ControlPlaneOptions

	// Dir is an existing folder for data and logs, which Stop then leaves in place.
	// Under root, any user must be able to pass through it.
	Dir string
	// DatabaseOnly starts nothing but PostgreSQL. Servers then use the caller's own kubeconfig and AWS account.
	DatabaseOnly bool
	// RealNode runs Pods in containers, and Flux in Pods. It is for one sandbox, in a process for which Isolated is true.
	RealNode bool
	// Progress receives a line for each slow step.
	Progress io.Writer
}

// Sandbox is everything that stackbridge needs around it.
type Sandbox struct {
	*ControlPlane // nil with DatabaseOnly
	Sources       // empty with DatabaseOnly

	// Dir holds all data, and a log for each process under logs/.
	Dir string
	// BinDir has kubectl, helm, flux, kustomize and psql, and stackbridge once Binary was called.
	BinDir string
	// DatabaseURL is that of an ordinary user who owns the database.
	DatabaseURL string

	installer tools.Installer
	programs  map[string]string
	database  *postgres.Server
	git       *gitServer

	building sync.Mutex
	// services holds a service for each schema.
	services sync.Map

	startingAWS sync.Mutex
	aws         *AWS

	mu       sync.Mutex
	cleanups []func() error
	counts   map[string]int
}

// Start installs what is missing and starts a sandbox. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	s := &Sandbox{Dir: options.Dir, installer: tools.Installer{Progress: options.Progress}, counts: map[string]int{}}
	if err := s.start(ctx, options); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, options Options) (err error) {
	if options.RealNode {
		if err := isolate.Guard(); err != nil {
			return err
		}
	}
	if s.Dir == "" {
		if s.Dir, err = proc.WorkDir(); err != nil {
			return err
		}
		s.cleanups = append(s.cleanups, func() error { return os.RemoveAll(s.Dir) })
	}
	s.BinDir = filepath.Join(s.Dir, "bin")
	// A folder that is used again may hold an old build.
	if err := errors.Join(os.RemoveAll(s.BinDir), os.Mkdir(s.BinDir, 0o700), os.MkdirAll(filepath.Join(s.Dir, "logs"), 0o700)); err != nil {
		return err
	}
	if err := s.startDatabase(ctx); err != nil || options.DatabaseOnly {
		return err
	}

	if s.programs, err = s.installer.All(ctx); err != nil {
		return err
	}
	for _, name := range []string{"pg_dump", "pg_restore"} {
		s.programs[name] = filepath.Join(filepath.Dir(s.programs["psql"]), name)
	}
	for _, name := range []string{"kubectl", "helm", "flux", "kustomize", "psql", "pg_dump", "pg_restore"} {
		if err := os.Symlink(s.programs[name], filepath.Join(s.BinDir, name)); err != nil {
			return err
		}
	}
	if err := s.serveSources(); err != nil {
		return err
	}
	s.ControlPlane, err = s.startControlPlane(ctx, options)
	return err
}

func (s *Sandbox) startDatabase(ctx context.Context) error {
	bin, err := s.installer.Postgres(ctx, tools.DefaultPostgres)
	if err != nil {
		return err
	}
	if s.database, err = postgres.New(ctx, bin, filepath.Join(s.Dir, "postgres"), s.LogPath("postgres")); err != nil {
		return err
	}
	s.DatabaseURL = s.database.URL
	s.onStop(s.StopDatabase)
	return s.StartDatabase(ctx)
}

// StopDatabase takes PostgreSQL away from all its clients.
func (s *Sandbox) StopDatabase() { s.database.Stop() }

// StartDatabase brings PostgreSQL back, with its data and address.
func (s *Sandbox) StartDatabase(ctx context.Context) error { return s.database.Start(ctx) }

// Stop ends everything that the sandbox started, servers included, and removes its data.
func (s *Sandbox) Stop() (err error) {
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// LogPath is the log of the named process, such as "helm-controller".
// Those of a second control plane end in "-2".
func (s *Sandbox) LogPath(name string) string { return filepath.Join(s.Dir, "logs", name+".log") }

// RealHelmController reports whether Flux's own helm-controller runs, and not the stand-in.
func (s *Sandbox) RealHelmController() bool { return tools.RealHelmController() != "" }

// Variables are those that point programs at the sandbox, as NAME=value, without PATH.
func (s *Sandbox) Variables() []string {
	variables := []string{
		"SANDBOX_DIR=" + s.Dir,
		"SANDBOX_DATABASE_URL=" + s.DatabaseURL,
		"STACKBRIDGE_CONFIG_DIR=" + filepath.Join(s.Dir, "logins"),
	}
	if s.ControlPlane == nil {
		return variables
	}
	return append(variables, "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(s.Dir, "kubectl-cache"),
		"SANDBOX_REGISTRY="+s.Registry, "SANDBOX_GIT="+s.Git, "SANDBOX_CHARTS="+s.Charts)
}

// Environ is this process's environment with Variables, and with BinDir first in PATH.
// exec.Command does not search that PATH, so name a program by its path in BinDir.
func (s *Sandbox) Environ() []string {
	return slices.Concat(s.inherited(), s.Variables(), []string{"PATH=" + s.BinDir + ":" + os.Getenv("PATH")})
}

// inherited is this process's environment. Only with DatabaseOnly does it lead to the user's AWS account.
func (s *Sandbox) inherited() []string {
	if s.ControlPlane == nil {
		return os.Environ()
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AWS_") })
	return append(env, noAWSAccount...)
}

func (s *Sandbox) onStop(stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, func() error { stop(); return nil })
}

// nextSuffix tells apart several things of a kind: it is "", then "-2", "-3" and so on.
func (s *Sandbox) nextSuffix(kind string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[kind]++
	if s.counts[kind] == 1 {
		return ""
	}
	return "-" + strconv.Itoa(s.counts[kind])
}

// isolated is an environment without the user's configuration, credentials or proxies.
func isolated(home string, more ...string) []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home,
		"GIT_CONFIG_NOSYSTEM=1", "AWS_EC2_METADATA_DISABLED=true",
	}, more...)
}
