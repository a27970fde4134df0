package aws

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

// place says which stack a watch follows, and for whom.
type place struct {
	account Account
	name    string
	owner   owner
}

// watch makes all calls for one stack, one at a time. It reads by itself, but each write is one that a reconcile has asked for.
type watch struct {
	place
	client *Client
	// notify wakes the environment.
	notify func()
	hurry  wake.Signal
	stop   context.CancelFunc

	mu   sync.Mutex
	poll poll
	// changed is when the poll last brought news, and touched when a reconcile last came by.
	changed, touched time.Time
	// wanted asks for a look that begins no earlier.
	wanted time.Time
	// asked and answered are the times of the last request for a fresh observation.
	asked, answered time.Time
	// revised is when revision was first seen.
	revision int
	revised  time.Time
	// deleted is the ID of the stack whose deletion is followed.
	deleted string
	// thorough is set while an operation that was late is still running.
	thorough bool
	job      *job
	// call is the write that is queued or under way.
	call func(context.Context)
}

// lookedSince reports whether the poll is no older than t, and otherwise asks for one that is.
func (w *watch) lookedSince(t time.Time) bool {
	if !w.poll.began.Before(t) {
		return true
	}
	if t.After(w.wanted) {
		w.wanted = t
	}
	w.hurry.Send()
	return false
}

// fresh reports whether a look has just been made because a verdict needs it, and otherwise asks for one.
// A look that failed counts, so a verdict comes even when AWS is away.
func (w *watch) fresh() bool {
	if w.asked.IsZero() || !w.answered.IsZero() && time.Since(w.answered) > w.client.pace.fresh {
		w.asked = time.Now()
		w.answered = time.Time{}
		w.thorough = true
	}
	return w.lookedSince(w.asked)
}

func (w *watch) run(ctx context.Context) {
	polls := w.client.session(w.account).polls
	for pause := time.Duration(0); ; pause = w.pause() {
		polling := w.awaitTurn(ctx, pause, polls)
		wanted := ctx.Err() == nil && !w.abandoned()
		if wanted {
			w.step(ctx)
		}
		if polling {
			<-polls
		}
		if !wanted {
			return
		}
	}
}

// awaitTurn returns when a reconcile waits for something, or with a place among the polls once the pause is over.
func (w *watch) awaitTurn(ctx context.Context, pause time.Duration, polls chan<- struct{}) (polling bool) {
	var turn chan<- struct{}
	for due := time.After(pause); ctx.Err() == nil && !w.urgent(); {
		select {
		case <-ctx.Done():
		case <-w.hurry:
		case <-due:
			turn = polls
		case turn <- struct{}{}:
			return true
		}
	}
	return false
}

func (w *watch) urgent() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.call != nil || w.poll.began.Before(w.wanted)
}

// abandoned reports whether the stack is gone for good, or its environment has long ignored being woken.
func (w *watch) abandoned() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	idle, rest := time.Since(w.touched), w.client.pace.rest
	return idle > 3*rest || idle > rest/2 && w.job != nil && w.job.removing && !w.poll.exists()
}

// pause grows with the time that an operation has taken so far.
func (w *watch) pause() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.client.pace
	pause := p.rest
	switch {
	case w.poll.busy() || w.poll.err != nil:
		pause = min(max(time.Since(w.changed)/4, p.quick), p.slow)
	case w.removing():
		pause = p.again
	}
	return wait.Jitter(pause, 0.25)
}

func (w *watch) removing() bool {
	return w.poll.exists() && (w.deleted != "" || w.job != nil && w.job.removing)
}

// step makes the queued call, if there is one, and looks. A call's outcome shows only with the poll that follows it.
func (w *watch) step(ctx context.Context) {
	w.mu.Lock()
	call := w.call
	w.mu.Unlock()
	if call != nil {
		call(ctx)
	}
	next := w.look(ctx)

	w.mu.Lock()
	last := w.poll
	if next.err != nil && call == nil {
		next.stack = last.stack
		next.known = last.known
	}
	if call != nil {
		w.call = nil
	}
	news := call != nil || next.news() != last.news()
	if news {
		w.changed = time.Now()
	}
	if !w.asked.IsZero() && !next.began.Before(w.asked) {
		w.thorough = w.thorough && next.busy()
		if w.answered.IsZero() {
			w.answered = time.Now()
		}
	}
	w.poll = next
	awaited := last.began.Before(w.wanted) || w.removing() && !next.busy() || time.Since(w.touched) > w.client.pace.rest
	w.mu.Unlock()
	if news || awaited {
		w.notify()
	}
}

func (w *watch) look(ctx context.Context) poll {
	w.mu.Lock()
	next, q := poll{began: time.Now()}, query{cmp.Or(w.deleted, w.name), w.thorough}
	w.mu.Unlock()
	next.err = w.client.within(ctx, w.account, func(ctx context.Context, s *session) (err error) {
		next.stack, err = s.describe(ctx, q)
		return err
	})
	next.known = next.err == nil
	return next
}
