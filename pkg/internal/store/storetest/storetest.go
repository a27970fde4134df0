// Package storetest gives tests a real PostgreSQL, as a user with no special rights.
package storetest

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

var start = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	cmd := exec.Command("go", "run", "./sandbox/cmd/sandbox", "postgres", "--version", cmp.Or(os.Getenv("SANDBOX_POSTGRES"), "18"))
	cmd.Dir = filepath.Join(filepath.Dir(string(module)), "test")
	var complaints strings.Builder
	cmd.Stderr = &complaints
	// PostgreSQL runs until this pipe closes, which it does when the test binary ends.
	if _, err := cmd.StdinPipe(); err != nil {
		return "", err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	url, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("%w: %s", cmp.Or(cmd.Wait(), err), &complaints)
	}
	// Waiting keeps the pipe from being collected.
	go func() { _ = cmd.Wait() }()
	return strings.TrimSpace(url), nil
})

// Database returns the URL of the test binary's PostgreSQL, and the name of a schema that does not exist yet.
// SANDBOX_POSTGRES chooses its major version.
func Database(t testing.TB) (url, schema string) {
	t.Helper()
	url, err := start()
	if err != nil {
		t.Fatalf("starting PostgreSQL: %v", err)
	}
	return url, "test_" + strings.ToLower(rand.Text())
}

// Open returns a store of the test's own.
func Open(t testing.TB) *store.Store {
	t.Helper()
	s, _ := OpenWithConfig(t)
	return s
}

// Prepare returns the store that config describes. It is closed when the test ends.
func Prepare(t testing.TB, config store.Config) (*store.Store, error) {
	s, err := store.New(config, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	t.Cleanup(s.Close)
	return s, s.Prepare(t.Context())
}
