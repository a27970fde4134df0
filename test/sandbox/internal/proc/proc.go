// Package proc runs child processes that end with their parent, and finds ports for them.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 3 * time.Minute // generous, for busy CI machines
	stopTimeout  = 20 * time.Second
	tailLines    = 20
)

// Process is a long-running program that can be started again after it has ended.
type Process struct {
	Args  []string // the program and its arguments
	Env   []string
	Dir   string
	Log   string // output of every run is appended here
	User  *syscall.Credential
	Ready func(context.Context) error

	mu      sync.Mutex
	current *os.Process
	ended   chan struct{}
}

// Start runs the program, unless it is running, and waits until Ready passes.
// The context bounds that wait and not the program's life.
func (p *Process) Start(ctx context.Context) error {
	ended, err := p.launch()
	if err != nil {
		return err
	}
	if err := p.await(ctx, ended); err != nil {
		p.Stop(syscall.SIGKILL)
		log, _ := os.ReadFile(p.Log)
		return fmt.Errorf("%s did not start: %w; its log ends:\n%s", filepath.Base(p.Args[0]), err, tail(log))
	}
	return nil
}

func (p *Process) launch() (<-chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running() {
		return p.ended, nil
	}
	log, err := OpenLog(p.Log)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	cmd.Env = p.Env
	cmd.Dir = p.Dir
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.User}
	started, ended := make(chan error), make(chan struct{})
	go func() {
		defer close(ended)
		defer Tie(cmd)()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
			// The process is gone, so its log is the one place left to say how it ended.
			if log, err := OpenLog(p.Log); err == nil {
				_, _ = fmt.Fprintf(log, "sandbox: process ended: %s\n", cmd.ProcessState)
				_ = log.Close()
			}
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	p.current = cmd.Process
	p.ended = ended
	return ended, nil
}

func (p *Process) await(ctx context.Context, ended <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for p.Ready != nil {
		err := p.Ready(ctx)
		if err == nil {
			break
		}
		select {
		case <-ended:
			return errors.New("it exited")
		case <-ctx.Done():
			return fmt.Errorf("%w (last check: %v)", ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// Stop sends the signal and waits for the program to end, killing it if it lingers.
func (p *Process) Stop(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.running() {
		return
	}
	_ = p.current.Signal(signal) // fails only if the process has just ended
	select {
	case <-p.ended:
	case <-time.After(stopTimeout):
		_ = p.current.Kill()
		<-p.ended
	}
}

// Signal sends a signal to the program, if it is running.
func (p *Process) Signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running() {
		_ = p.current.Signal(signal) // fails only if the process has just ended
	}
}

// PID is the process id, or 0 while the program is not running.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.running() {
		return 0
	}
	return p.current.Pid
}

func (p *Process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return p.current != nil
	}
}

// Output runs a short-lived command and returns its trimmed standard output.
// An error carries the end of what the command printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	defer Tie(cmd)()
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, tail(append(stdout.Bytes(), stderr.Bytes()...)))
	}
	return strings.TrimSpace(stdout.String()), nil
}

// OpenLog opens a log file for appending.
func OpenLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// Tie makes cmd die with this process. Linux sends the signal when the thread
// that forked ends, so the caller keeps its thread until it calls untie.
func Tie(cmd *exec.Cmd) (untie func()) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	dieWithParent(cmd.SysProcAttr)
	runtime.LockOSThread()
	return runtime.UnlockOSThread
}

func tail(text []byte) string {
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
