package sandbox

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// Sources are the servers that Flux fetches from, all plain HTTP and open for pushes.
// With only the addresses set, its methods push to a sandbox that another process runs.
type Sources struct {
	Registry string // host:port of an OCI registry
	Git      string // base URL of a Git server
	Charts   string // base URL of Helm repositories
}

func (s *Sandbox) serveSources() (err error) {
	if s.git, err = newGitServer(filepath.Join(s.Dir, "git")); err != nil {
		return err
	}
	charts := &chartServer{dir: filepath.Join(s.Dir, "charts")}
	newRegistry := func(logger *log.Logger) http.Handler { return registry.New(registry.Logger(logger)) }
	if s.Registry, err = s.serve("registry", newRegistry); err != nil {
		return err
	}
	address, err := s.serve("git", logged(s.git))
	if err != nil {
		return err
	}
	s.Git = "http://" + address
	address, err = s.serve("charts", logged(charts))
	s.Charts = "http://" + address
	return err
}

// serve runs a handler until the sandbox stops, and returns its address.
func (s *Sandbox) serve(name string, handler func(*log.Logger) http.Handler) (string, error) {
	file, err := proc.OpenLog(s.LogPath(name))
	if err != nil {
		return "", err
	}
	s.onStop(func() { _ = file.Close() })
	listener, err := net.Listen("tcp", proc.Host+":0")
	if err != nil {
		return "", err
	}
	logger := log.New(file, "", log.LstdFlags|log.Lmicroseconds)
	server := &http.Server{Handler: handler(logger), ErrorLog: logger}
	go func() { logger.Print(server.Serve(listener)) }()
	s.onStop(func() { _ = server.Close() })
	return listener.Addr().String(), nil
}

func logged(next http.Handler) func(*log.Logger) http.Handler {
	return func(logger *log.Logger) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			logger.Print(r.Method, " ", r.URL)
			next.ServeHTTP(w, r)
		})
	}
}

// A scratch is a temporary folder in which programs run without the user's configuration.
// After a step fails the later ones do nothing, so a sequence needs one check.
type scratch struct {
	ctx context.Context
	dir string
	err error
}

func newScratch(ctx context.Context) *scratch {
	dir, err := os.MkdirTemp("", "stackbridge-scratch-")
	return &scratch{ctx: ctx, dir: dir, err: err}
}

func (s *scratch) remove() { _ = os.RemoveAll(s.dir) }

func (s *scratch) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

// run runs git or one of the sandbox's tools, and returns its output.
func (s *scratch) run(program string, args ...string) (output string) {
	s.do(func() (err error) {
		if program != "git" {
			if program, err = (tools.Installer{}).Path(s.ctx, program); err != nil {
				return err
			}
		}
		cmd := exec.CommandContext(s.ctx, program, args...)
		cmd.Env = isolated(s.dir)
		cmd.Dir = s.dir
		output, err = proc.Output(cmd)
		return err
	})
	return output
}

// add copies a folder into the scratch, under the given name.
func (s *scratch) add(name, dir string) {
	s.do(func() error {
		if err := os.CopyFS(filepath.Join(s.dir, name), os.DirFS(dir)); err != nil {
			return fmt.Errorf("reading %s: %w", dir, err)
		}
		return nil
	})
}
