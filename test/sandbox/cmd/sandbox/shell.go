package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

var errNoSandbox = errors.New("no sandbox is running; start one with: make sandbox")

func runShell(_ context.Context, flags *flag.FlagSet, args []string) error {
	_ = flags.Parse(args) // exits on errors
	current, running, err := loadState()
	if err != nil {
		return err
	}
	if !running {
		return errNoSandbox
	}
	if flags.NArg() > 0 {
		return current.become(flags.Args()...)
	}
	shell := os.Getenv("SHELL")
	if shell == "" {
		shell = "sh"
	}
	fmt.Fprintln(os.Stderr, "This shell has the sandbox's variables. Leave it with: exit")
	return current.become(shell)
}

// become replaces this process with a command that has the sandbox's variables, and runs in the real node's namespaces if there are any.
func (s state) become(command ...string) error {
	checkout, err := os.Getwd()
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"sh", "-c", `cd "$0" && . ./` + envFile + ` && exec "$@"`, checkout}, command)
	if s.outside() {
		nsenter, err := tools.System("nsenter")
		if err != nil {
			return err
		}
		pid, err := os.ReadFile(filepath.Join(s.Dir, initFile))
		if err != nil {
			return err
		}
		// The process may be unshare, which is not itself in the namespace of its children.
		args = append([]string{nsenter, "--target=" + string(pid), "--user", "--mount", "--net", "--uts", "--ipc",
			"--pid=/proc/" + string(pid) + "/ns/pid_for_children"}, args...)
	}
	program, err := exec.LookPath(args[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, args, os.Environ())
}

// rerunInside replaces this process with the same command in the real node's namespaces.
func (s state) rerunInside() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return s.become(append([]string{self}, os.Args[1:]...)...)
}
