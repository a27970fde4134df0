package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

const logsAtOnce = 8

// tail is what has been read of one container.
type tail struct {
	lines   []line
	notices []v1alpha1.LogEntry
	failed  bool
}

// backlog emits the lines that are there. Its notices come last, where a person sees them.
func (r *reader) backlog(ctx context.Context) error {
	timed, cancel := context.WithTimeout(ctx, r.Limits.Time)
	defer cancel()
	pods, err := r.cluster.Pods(timed)
	if err != nil {
		return err
	}
	containers, err := r.pick(ctx, pods)
	if err != nil && !r.Follow {
		return err
	}
	tails, unmaskable := make([]tail, len(containers)), r.secrets.learn(timed, containers)
	var tasks errgroup.Group
	tasks.SetLimit(logsAtOnce)
	for i, c := range containers {
		switch why, at := c.whyNoLog(), r.placeOf(c); {
		case why != "":
			tails[i].notices = append(tails[i].notices, c.notice("%s", why))
		case r.Previous && c.LastTerminationState.Terminated == nil:
			tails[i].notices = append(tails[i].notices, c.notice("has no previous run"))
		case unmaskable[c.pod] != nil:
			tails[i].fail(c, unmaskable[c.pod])
		default:
			tasks.Go(func() error {
				tails[i] = r.tail(timed, c, at, r.Limits.Bytes/len(containers))
				return nil
			})
		}
	}
	_ = tasks.Wait() // Each tail has its own outcome.
	// A namespace that has changed hands meanwhile has an account of the same name.
	if err := r.cluster.Check(ctx); err != nil {
		return err
	}
	return r.merge(ctx, tails)
}

func (t *tail) fail(c container, err error) {
	t.notices = append(t.notices, c.notice("%v", err))
	t.failed = true
}

// tail reads the last lines of c, of which it keeps the newest that fit into its share of the bytes.
func (r *reader) tail(ctx context.Context, c container, at *place, share int) (t tail) {
	most, capped := r.Limits.Lines, r.Tail == nil || *r.Tail > r.Limits.Lines
	if !capped {
		most = *r.Tail
	}
	var used int
	var cut bool
	// One line more shows whether there are earlier ones, and where following starts.
	options := &corev1.PodLogOptions{Previous: r.Previous, TailLines: new(int64(most + 1))}
	err := r.scan(ctx, c, at, options, func(l line) {
		t.lines = append(t.lines, l)
		used += size(l.LogEntry)
		for len(t.lines) > most || used > share {
			cut = cut || capped || len(t.lines) <= most
			used -= size(t.lines[0].LogEntry)
			t.lines = t.lines[1:]
		}
	})
	if last := c.LastTerminationState.Terminated; last != nil && err == nil {
		at.previous = last.ContainerID
	}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		t.fail(c, fmt.Errorf("its log was not read to the end within %s", r.Limits.Time))
	case err != nil:
		t.fail(c, err)
	case cut:
		t.notices = append(t.notices, c.notice("earlier lines are left out, because the limit for each container is %s and %d KiB",
			phrase.Count(r.Limits.Lines, "line"), share>>10))
	case at.last.IsZero() && len(t.lines) == 0 && r.Since > 0:
		t.notices = append(t.notices, c.notice("has logged nothing in the last %s", r.Since.Round(time.Second)))
	case at.last.IsZero() && len(t.lines) == 0:
		t.notices = append(t.notices, c.notice("has logged nothing"))
	}
	return t
}

// merge keeps each container's lines in their order, though the times of its two streams can cross.
func (r *reader) merge(ctx context.Context, tails []tail) error {
	var lines []line
	var notices []v1alpha1.LogEntry
	var failed int
	for _, t := range tails {
		lines = append(lines, t.lines...)
		notices = append(notices, t.notices...)
		if t.failed {
			failed++
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.order.Compare(b.order) })
	for _, l := range lines {
		if ctx.Err() == nil {
			r.emit(ctx, r.shown(l))
		}
	}
	for _, notice := range notices {
		r.emit(ctx, notice)
	}
	if failed > 0 && !r.Follow {
		return fmt.Errorf("the logs of %s could not be read", phrase.Count(failed, "container"))
	}
	return nil
}
