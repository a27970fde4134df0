// Package tools installs the programs that the sandbox runs, once, into a cache outside the checkout.
package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Installer installs what is missing and says so on Progress, which may be nil.
type Installer struct {
	Progress io.Writer
}

// ensure returns the cache folder of that name, after filling it if it is not complete.
// Conda environments cannot be moved, so the folder is filled in place and marked last.
func (in Installer) ensure(ctx context.Context, name, what string, fill func(dir string) error) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, name)
	marker := filepath.Join(dir, ".complete")
	if exists(marker) {
		return dir, nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}

	defer in.Announce("Installing " + what)()
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for another installation of %s: %w", what, err)
	}
	defer func() { _ = lock.Unlock() }()
	if exists(marker) {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", fmt.Errorf("installing %s: %w", what, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

// Announce reports a slow step, and reports that it goes on until done is called.
func (in Installer) Announce(step string) (done func()) {
	if in.Progress == nil {
		return func() {}
	}
	_, _ = fmt.Fprintln(in.Progress, step)
	start, stop := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(30 * time.Second):
				_, _ = fmt.Fprintf(in.Progress, "  still at it after %s\n", time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { stop <- struct{}{} }
}

// CacheDir is where programs are installed.
func CacheDir() (string, error) {
	if dir := os.Getenv("SANDBOX_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	if os.Geteuid() == 0 {
		// PostgreSQL then runs as nobody, who cannot enter root's home.
		return "/var/cache/stackbridge-sandbox", nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "stackbridge-sandbox"), err
}

// Checkout finds the root of the checkout that holds the working directory.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "test", "sandbox")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is not inside a stackbridge checkout")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
