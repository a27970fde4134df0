package renderer

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const (
	// childFlag makes a program that does not call Main stop at an unknown flag, and not do its usual work once more.
	childFlag = "--renderer-child"

	startTimeout = time.Minute
	maxLastWords = 2048
)

// process is a child, as the server sees it.
type process struct {
	cmd    *exec.Cmd
	memory int64
	to     *gob.Encoder
	from   *gob.Decoder
	stderr lastWords
	// gone is closed once the process has been waited for.
	gone   chan struct{}
	retire *time.Timer
}

func start(ctx context.Context, memory int64) (*process, error) {
	p := &process{memory: memory, gone: make(chan struct{})}
	if err := p.spawn(); err != nil {
		return nil, fmt.Errorf("start a process to render in: %w", err)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("the process to render in has not started in time"))
	defer cancel()
	stop := context.AfterFunc(ctx, p.kill)
	err := p.from.Decode(&fromChild{})
	if !stop() {
		p.kill()
		return nil, context.Cause(ctx)
	}
	if err != nil {
		p.kill()
		return nil, fmt.Errorf("the process to render in has not started (does the program call cli.Run?): %w: %s", err, p.stderr.first())
	}
	return p, nil
}

func (p *process) spawn() error {
	if os.Getenv(marker) != "" {
		return errors.New("this is such a process already")
	}
	program, err := executable()
	if err != nil {
		return err
	}
	p.cmd = exec.Command(program, childFlag)
	p.cmd.Args[0] = os.Args[0]
	p.cmd.Env = []string{fmt.Sprintf("%s=%d", marker, p.memory)}
	p.cmd.Stderr = &p.stderr
	in, err := p.cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := p.cmd.Start(); err != nil {
		return err
	}
	p.to = gob.NewEncoder(in)
	p.from = gob.NewDecoder(out)
	go func() {
		_ = p.cmd.Wait() // A child never ends well. Its state and its last words say why.
		close(p.gone)
	}()
	return nil
}

func (p *process) alive() bool {
	select {
	case <-p.gone:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It fails if the process has ended already.
	<-p.gone
}

// render gives the encoded output. After an error the process is gone.
func (p *process) render(ctx context.Context, job Job, asked *queries) ([]byte, error) {
	stop := context.AfterFunc(ctx, p.kill)
	result, err := p.converse(ctx, job, asked)
	stopped := stop()
	if !stopped || ctx.Err() != nil {
		p.kill()
		return nil, context.Cause(ctx)
	}
	if err != nil {
		p.kill()
		return nil, p.causeOfDeath(err)
	}
	return result, nil
}

// limitTime ends a job that has computed for the timeout, or has lasted several times as long.
func (p *process) limitTime(ctx context.Context, timeout time.Duration, end context.CancelCauseFunc) {
	const looks, mostWaiting = 20, 6
	began, before := time.Now(), processorTime(p.cmd.Process.Pid)
	for wake.Pause(ctx, timeout/looks) {
		if processorTime(p.cmd.Process.Pid)-before > timeout || time.Since(began) > mostWaiting*timeout {
			end(limitError(fmt.Sprintf("rendering takes longer than %s: look for a loop that does not end, or a slow lookup", timeout)))
		}
	}
}

func (p *process) converse(ctx context.Context, job Job, asked *queries) ([]byte, error) {
	archive := job.Artifact.Data
	job.Artifact.Data = nil
	next := toChild{Job: &job}
	for {
		if err := p.to.Encode(next); err != nil {
			return nil, err
		}
		var message fromChild
		if err := p.from.Decode(&message); err != nil {
			return nil, err
		}
		switch {
		case message.NeedsArtifact:
			next = toChild{Data: archive}
		case message.Query != nil:
			next = asked.answer(ctx, *message.Query)
		default:
			return message.Output, nil
		}
	}
}

// causeOfDeath reads what Go's runtime has printed, because neither kind of exhaustion can be recovered from.
func (p *process) causeOfDeath(err error) error {
	words := string(p.stderr)
	switch {
	case strings.Contains(words, "stack overflow"):
		return limitError("rendering nests too deeply: look for a template or a value that includes itself")
	case strings.Contains(words, "out of memory"), strings.Contains(words, "cannot allocate memory"),
		strings.Contains(words, "failed to allocate"), strings.Contains(words, "pthread_create failed"):
		return limitError(fmt.Sprintf(
			"rendering needs more than %d MiB of memory: look for a loop, a text or a YAML alias that grows without end", p.memory/mib))
	case words == "" && !p.cmd.ProcessState.Exited():
		return limitError("rendering was killed, most likely because the server's machine is short of memory")
	}
	return fmt.Errorf("the process to render in has ended (%s): %w: %s", p.cmd.ProcessState, err, p.stderr.first())
}

// lastWords keeps the start of a child's standard error, to which it writes only when it dies.
type lastWords []byte

func (w *lastWords) Write(text []byte) (int, error) {
	*w = append(*w, text[:min(len(text), maxLastWords-len(*w))]...)
	return len(text), nil
}

func (w *lastWords) first() string {
	line, _, _ := strings.Cut(string(*w), "\n")
	return line
}
