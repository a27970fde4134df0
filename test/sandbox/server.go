package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// ServerOptions configure a Server.
type ServerOptions struct {
	// Schema is the database schema. By default each server has one of its own.
	Schema string
	// Token is the administrator's token, random by default.
	Token string
	// Binary is the program to run, by default that of [Sandbox.Binary].
	Binary string
	// Args follow those of "serve".
	Args []string
	// Env holds NAME=value, and wins over what the sandbox sets, such as KUBECONFIG.
	Env []string
}

// Server is one "stackbridge serve".
type Server struct {
	URL, Token, Schema string
	// MetricsURL is that of the port that serves /metrics.
	MetricsURL string
	// ArtifactURL leads to any server of the Schema that runs.
	ArtifactURL string
	// Log is the path of the output of all its runs.
	Log string

	sandbox *Sandbox
	process *proc.Process
	serving atomic.Bool
}

// StartServer starts stackbridge on the sandbox and waits until it is ready. It ends with the sandbox.
func (s *Sandbox) StartServer(ctx context.Context, options ServerOptions) (*Server, error) {
	binary, err := s.Binary(ctx)
	if err != nil {
		return nil, err
	}
	addresses, err := proc.Addresses(2)
	if err != nil {
		return nil, err
	}
	name := "stackbridge" + s.nextSuffix("server")
	server := &Server{
		URL: "http://" + addresses[0], MetricsURL: "http://" + addresses[1], Token: cmp.Or(options.Token, rand.Text()),
		Schema: cmp.Or(options.Schema, strings.ReplaceAll(name, "-", "_")), Log: s.LogPath(name), sandbox: s,
	}

	env := s.inherited()
	if s.ControlPlane != nil {
		// Settings meant for another installation must not reach this one.
		env = slices.DeleteFunc(env, func(variable string) bool {
			prefix, _, _ := strings.Cut(variable, "_")
			return slices.Contains([]string{"STACKBRIDGE", "OPERATOR", "DB", "SPRING", "PLUGINS", "KUBERNETES"}, prefix)
		})
		env = append(env, "KUBECONFIG="+s.ServerKubeconfig)
	}
	env = append(env,
		"STACKBRIDGE_DATABASE_URL="+s.DatabaseURL,
		"STACKBRIDGE_DATABASE_SCHEMA="+server.Schema,
		"STACKBRIDGE_TOKEN="+server.Token)
	// A variable, unlike a flag, does not stop a binary that is too old to know it.
	env = append(env, "STACKBRIDGE_METRICS_LISTEN="+addresses[1])
	// Servers share a cluster, so one serves custom resources only if its options say so.
	env = append(env, "STACKBRIDGE_RESOURCES=false")
	if s.ControlPlane != nil {
		if server.ArtifactURL, err = s.join(server); err != nil {
			return nil, err
		}
		env = append(env, "STACKBRIDGE_ARTIFACT_URL="+server.ArtifactURL)
	}
	server.process = &proc.Process{
		Args: append([]string{cmp.Or(options.Binary, binary), "serve", "--listen", addresses[0]}, options.Args...),
		Env:  append(env, options.Env...), Dir: s.Dir, Log: server.Log,
		Ready: proc.Answers(http.DefaultClient, server.URL+"/readyz"),
	}
	s.onStop(server.Stop)
	if err := server.Start(ctx); err != nil {
		return nil, err
	}
	return server, nil
}

// Binary returns the path of stackbridge in BinDir. On first use it links the program
// that STACKBRIDGE_BINARY names, or else builds the checkout.
func (s *Sandbox) Binary(ctx context.Context) (string, error) {
	s.building.Lock()
	defer s.building.Unlock()
	path := filepath.Join(s.BinDir, "stackbridge")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if named := os.Getenv("STACKBRIDGE_BINARY"); named != "" {
		found, err := exec.LookPath(named)
		if err == nil {
			found, err = filepath.Abs(found)
		}
		if err != nil {
			return "", fmt.Errorf("STACKBRIDGE_BINARY: %w", err)
		}
		return path, os.Symlink(found, path)
	}
	root, err := tools.Checkout()
	if err != nil {
		return "", err
	}
	defer s.installer.Announce("Building stackbridge")()
	return path, tools.GoInstall(ctx, root, "./cmd/stackbridge", s.BinDir)
}

// Start runs a server that has ended again, at the same URL, and waits until it is ready.
func (s *Server) Start(ctx context.Context) error {
	err := s.process.Start(ctx)
	s.serving.Store(err == nil)
	return err
}

// Stop sends SIGTERM and waits for the server to end.
func (s *Server) Stop() { s.serving.Store(false); s.process.Stop(syscall.SIGTERM) }

// Kill sends SIGKILL and waits for the server to end.
func (s *Server) Kill() { s.serving.Store(false); s.process.Stop(syscall.SIGKILL) }

// Apply runs "stackbridge apply" on the documents.
func (s *Server) Apply(ctx context.Context, documents string) error {
	cmd := exec.CommandContext(ctx, s.process.Args[0], "apply", "-f", "-")
	cmd.Env = s.Environ()
	cmd.Stdin = strings.NewReader(documents)
	_, err := proc.Output(cmd)
	return err
}

// PID is the server's process id, or 0 while it is not running.
func (s *Server) PID() int { return s.process.PID() }

// Serving reports whether the server has started, and has not been ended or frozen since.
func (s *Server) Serving() bool { return s.serving.Load() }

// Variables are those that point the command line at this server, as NAME=value.
func (s *Server) Variables() []string {
	return []string{"STACKBRIDGE_SERVER=" + s.URL, "STACKBRIDGE_TOKEN=" + s.Token}
}

// Environ is the sandbox's Environ with the server's Variables.
func (s *Server) Environ() []string { return append(s.sandbox.Environ(), s.Variables()...) }

// Freeze stops the process where it is, with its connections open, until Thaw.
func (s *Server) Freeze() { s.serving.Store(false); s.process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen server go on.
func (s *Server) Thaw() { s.serving.Store(true); s.process.Signal(syscall.SIGCONT) }
