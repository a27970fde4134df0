// Package postgres runs a PostgreSQL server, with one ordinary user who owns one database.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/isolate"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// name is that of the user and of the database.
const name = "stackbridge"

// Server is a PostgreSQL server.
type Server struct {
	URL string

	bin, dir string
	process  proc.Process
}

// New prepares a server from the programs in bin. It keeps its data in dir, and
// takes up the data that is there. Under root, any user must be able to reach both.
func New(ctx context.Context, bin, dir, log string) (*Server, error) {
	addresses, err := proc.Addresses(1)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(addresses[0])
	account, err := unprivileged()
	if err != nil {
		return nil, err
	}
	s := &Server{bin: bin, dir: dir}
	s.process = proc.Process{
		Args: s.command("postgres", "-D", dir, "-h", host, "-p", port, "-c", "unix_socket_directories=", "-c", "max_connections=500"),
		Env:  []string{"LC_ALL=C", "TZ=UTC"}, Dir: "/", Log: log, User: account,
		Ready: func(ctx context.Context) error {
			return s.run(ctx, "", "pg_isready", "-h", host, "-p", port, "-U", name)
		},
	}
	password, err := s.password(ctx)
	if err != nil {
		if account != nil && errors.Is(err, fs.ErrPermission) {
			err = fmt.Errorf("%w\nPostgreSQL runs as nobody, who must be able to reach SANDBOX_CACHE and TMPDIR", err)
		}
		return nil, err
	}
	s.URL = fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", name, password, addresses[0], name)
	return s, nil
}

// Start runs the server and waits until it accepts connections.
func (s *Server) Start(ctx context.Context) error { return s.process.Start(ctx) }

// Stop disconnects all clients and ends the server.
func (s *Server) Stop() { s.process.Stop(syscall.SIGINT) }

// Crash ends the server at once, with no checkpoint.
func (s *Server) Crash() { s.process.Stop(syscall.SIGQUIT) }

// password returns the user's password, after creating the data folder if it is not complete.
func (s *Server) password(ctx context.Context) (string, error) {
	file := filepath.Join(s.dir, "sandbox-password")
	if saved, err := os.ReadFile(file); !errors.Is(err, fs.ErrNotExist) {
		return string(saved), err
	}
	password := rand.Text()
	if err := s.create(ctx, password); err != nil {
		return "", err
	}
	return password, os.WriteFile(file, []byte(password), 0o600)
}

func (s *Server) create(ctx context.Context, password string) error {
	if err := errors.Join(os.RemoveAll(s.dir), os.Mkdir(s.dir, 0o700)); err != nil {
		return err
	}
	if account := s.process.User; account != nil {
		if err := os.Chown(s.dir, int(account.Uid), int(account.Gid)); err != nil {
			return err
		}
	}
	// The superuser gets no password, so nobody can connect as it.
	if err := s.run(ctx, "", "initdb", "-D", s.dir, "-U", "postgres", "--no-sync", "--encoding=UTF8",
		"--auth-host=scram-sha-256", "--auth-local=reject"); err != nil {
		return err
	}
	// Pods do not connect from loopback.
	if err := os.WriteFile(filepath.Join(s.dir, "pg_hba.conf"), []byte("host all all all scram-sha-256\n"), 0o600); err != nil {
		return err
	}
	script := fmt.Sprintf("CREATE ROLE %[1]s LOGIN PASSWORD '%[2]s'\nCREATE DATABASE %[1]s OWNER %[1]s\n", name, password)
	return s.run(ctx, script, "postgres", "--single", "-F", "-D", s.dir, "-c", "exit_on_error=on", "postgres")
}

func (s *Server) run(ctx context.Context, stdin, program string, args ...string) error {
	args = s.command(program, args...)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = s.process.Env
	cmd.Dir = s.process.Dir
	cmd.Stdin = strings.NewReader(stdin)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.process.User}
	_, err := proc.Output(cmd)
	return err
}

func (s *Server) command(program string, args ...string) []string {
	args = append([]string{filepath.Join(s.bin, program)}, args...)
	if isolate.Inside() {
		// Every user is root there. This gives the same user another name, so that it still reaches its own cache.
		return append([]string{"unshare", "--map-user=65534", "--map-group=65534"}, args...)
	}
	return args
}

// unprivileged is the account to run as under root, which PostgreSQL refuses; otherwise nil.
func unprivileged() (*syscall.Credential, error) {
	if os.Geteuid() != 0 || isolate.Inside() {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}
