//go:build !linux

package isolate

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
)

var errNotLinux = errors.New("the real node needs Linux, and this is " + runtime.GOOS + "; use a Linux virtual machine")

// Lacks says what the host lacks.
func Lacks(context.Context) []string { return []string{errNotLinux.Error()} }

// Command fails, because only Linux has namespaces.
func Command(context.Context, string) (*exec.Cmd, error) { return nil, errNotLinux }

// Enter reports that this process is outside.
func Enter(context.Context) (bool, error) { return false, nil }

// Guard refuses.
func Guard() error { return errNotLinux }
