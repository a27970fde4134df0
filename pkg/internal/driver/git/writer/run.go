package writer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const (
	// pollInterval is how often the branch is looked at for changes by others.
	pollInterval = 20 * time.Second
	// An attempt that fails is repeated after firstRetry, and twice as long each time, up to lastRetry.
	firstRetry = 500 * time.Millisecond
	lastRetry  = 10 * time.Second
	// maxLostRaces is how many pushes in a row may lose a race before that is an error.
	maxLostRaces = 10
)

// Run writes until ctx ends.
func (w *Writer) Run(ctx context.Context) {
	for retry := firstRetry; ; {
		err := w.attempt(ctx)
		if ctx.Err() != nil {
			return
		}
		w.report(err)
		if err != nil {
			wake.Pause(ctx, retry)
			retry = min(2*retry, lastRetry)
			continue
		}
		retry = firstRetry
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		case <-w.submitted:
			w.linger(ctx)
		}
	}
}

// attempt commits what has been submitted. A push that loses a race is built again on the new head.
func (w *Writer) attempt(ctx context.Context) error {
	credentials, err := w.Credentials(ctx)
	if err != nil {
		return err
	}
	for lost := 0; ; lost++ {
		if err = w.commit(ctx, credentials); !errors.Is(err, branch.ErrMoved) || lost == maxLostRaces {
			return err
		}
		// Keeps out of step with another program that pushes at a steady pace.
		wake.Pause(ctx, rand.N(time.Duration(lost+1)*lingerTick))
	}
}

// report keeps the outcome of an attempt, and wakes those who wait if it differs from the last.
func (w *Writer) report(err error) {
	if git := w.Layout.Git; err != nil {
		err = fmt.Errorf("cannot write branch %s of %s: %w", git.Branch, git.URL, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if fmt.Sprint(err) == fmt.Sprint(w.err) {
		return
	}
	w.err = err
	if err != nil {
		w.Log.Warn("the branch is not written, and will be tried again", "error", err)
	}
	for namespace, e := range w.environments {
		if e.waiting() {
			w.Wake(namespace)
		}
	}
}
