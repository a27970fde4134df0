package writer

import (
	"context"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const (
	// An unfinished environment is busy for this long after a write.
	busyFor = 15 * time.Second
	// A commit is held for lingerUnit times the square of the other busy environments, up to lingerMost. A
	// few hardly wait, and a crowd, which Flux takes longer to get through than that, shares few commits.
	lingerUnit = 2500 * time.Microsecond
	lingerMost = 25 * time.Second
	// Releases that start together often end within lingerSiblings. Flux applies an environment's
	// commits one at a time, so with a commit each, the last would wait longer than all do for one.
	lingerSiblings = 300 * time.Millisecond
	// quietPeriod is a pause between requests that shows that no more are about to come.
	quietPeriod = 500 * time.Millisecond
	lingerTick  = 20 * time.Millisecond
)

// linger lets requests gather in one commit.
func (w *Writer) linger(ctx context.Context) {
	for began := time.Now(); wake.Pause(ctx, lingerTick); {
		if now := time.Now(); now.Sub(began) >= w.delay(now) {
			return
		}
	}
}

// tenantLoad is one tenant's busy environments.
type tenantLoad struct {
	size int
	// waiting is set if any has a request to commit, and more if further requests are likely.
	waiting, more bool
	// prompt is set if one that waits expects nothing more of its own.
	prompt bool
}

// delay is how long a commit may be held. No tenant waits for another's load.
func (w *Writer) delay(now time.Time) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	loads := map[string]tenantLoad{}
	for _, e := range w.environments {
		load := loads[e.Tenant]
		load.waiting = load.waiting || e.waiting()
		if !e.Finished && now.Sub(e.writingAt) < busyFor {
			load.size++
			load.more = load.more || !e.waiting() || now.Sub(e.submittedAt) < quietPeriod
		}
		load.prompt = load.prompt || e.waiting() && !e.Expecting
		loads[e.Tenant] = load
	}
	var held []time.Duration
	for _, load := range loads {
		if load.waiting {
			held = append(held, load.delay())
		}
	}
	if len(held) == 0 {
		return 0
	}
	return slices.Min(held)
}

func (load tenantLoad) delay() (held time.Duration) {
	if others := load.size - 1; load.more {
		held = min(time.Duration(others*others)*lingerUnit, lingerMost)
	}
	if load.prompt {
		return held
	}
	return max(held, lingerSiblings)
}
