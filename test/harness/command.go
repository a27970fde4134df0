package harness

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// The exit codes of stackbridge.
const (
	Done     = 0
	Failed   = 1
	BadInput = 2
	TimedOut = 3
)

// Command is a program that was started in the background.
type Command struct {
	tb             testing.TB
	line           string
	stdout, stderr output
	cmd            *exec.Cmd
	wait           func()
}

// output can be read while its program runs.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Start starts stackbridge, kubectl, flux or helm against the environment's server and cluster.
func (e *Env) Start(program string, args ...string) *Command {
	e.tb.Helper()
	return e.Feed("", program, args...)
}

// Feed is Start with standard input.
func (e *Env) Feed(input, program string, args ...string) *Command {
	e.tb.Helper()
	ctx, cancel := context.WithTimeout(e.tb.Context(), patience)
	c := &Command{tb: e.tb, line: program + " " + strings.Join(args, " "), cmd: e.Server.command(ctx, program, args...)}
	c.cmd.Env = append(append(c.cmd.Env, "KUBECONFIG="+e.plane.Kubeconfig), e.Variables...)
	c.cmd.Stdin = strings.NewReader(input)
	c.cmd.Stdout = &c.stdout
	c.cmd.Stderr = &c.stderr
	c.wait = sync.OnceFunc(func() {
		defer cancel()
		_ = c.cmd.Wait() // the exit code tells the rest
		e.note("$ %s\n%s%s(%s)", c.line, &c.stdout, &c.stderr, c.cmd.ProcessState)
	})
	Check(e.tb, c.cmd.Start())
	e.tb.Cleanup(c.wait)
	return c
}

// Stackbridge starts the command line.
func (e *Env) Stackbridge(args ...string) *Command {
	e.tb.Helper()
	return e.Start("stackbridge", args...)
}

// SetSecret runs "stackbridge secret set" for an environment that has been applied. It must succeed.
func (e *Env) SetSecret(name, value string) {
	e.tb.Helper()
	e.Feed(value, "stackbridge", "secret", "set", e.Name, name).Exits(Done)
}

// Kubectl runs kubectl in the environment's namespace. It must succeed.
func (e *Env) Kubectl(args ...string) string {
	e.tb.Helper()
	return e.Start("kubectl", append(args, "--namespace", e.Name)...).Exits(0).Stdout()
}

// Flux runs flux in the environment's namespace. It must succeed.
func (e *Env) Flux(args ...string) string {
	e.tb.Helper()
	return e.Start("flux", append(args, "--namespace", e.Name)...).Exits(0).Stdout()
}

// Freeze stops the command, as a laptop's lid does, until thaw is called.
func (c *Command) Freeze() (thaw func()) {
	c.tb.Helper()
	Check(c.tb, c.cmd.Process.Signal(syscall.SIGSTOP))
	return func() { Check(c.tb, c.cmd.Process.Signal(syscall.SIGCONT)) }
}

// Code waits for the command to end, and returns its exit code.
func (c *Command) Code() int {
	c.wait()
	return c.cmd.ProcessState.ExitCode()
}

// Exits ends the test unless the command ends with the given code.
func (c *Command) Exits(want int) *Command {
	c.tb.Helper()
	if got := c.Code(); got != want {
		c.tb.Fatalf("%s: exit code %d, want %d\n%s%s", c.line, got, want, &c.stdout, &c.stderr)
	}
	return c
}

// Says fails the test unless the command prints each of the phrases.
func (c *Command) Says(phrases ...string) *Command {
	c.tb.Helper()
	output := c.Output()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			c.tb.Errorf("%s does not say %q:\n%s", c.line, phrase, output)
		}
	}
	return c
}

// Printed returns the standard output so far.
func (c *Command) Printed() string { return c.stdout.String() }

// Output waits for the command to end, and returns all that it printed.
func (c *Command) Output() string { return c.Stdout() + c.stderr.String() }

// Stdout waits for the command to end, and returns its standard output.
func (c *Command) Stdout() string {
	c.wait()
	return c.stdout.String()
}
