package sources

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
)

// atOnce keeps one diff from filling source-controller's queue ahead of releases.
const atOnce = 4

// outcome is what became of a fetch or a download.
type outcome struct {
	artifact renderer.Artifact
	err      error
	// own marks a failure that says nothing of how another caller would fare.
	own bool
}

// sharing does equal work once.
type sharing struct {
	slots *semaphore.Weighted
	tasks sync.Map
}

type task struct {
	// tried is closed when the first caller has finished.
	tried chan struct{}
	known atomic.Pointer[outcome]
}

func newSharing() *sharing { return &sharing{slots: semaphore.NewWeighted(atOnce)} }

// do lets the first caller with a key work, while the others wait. If its failure is its own, they try for themselves.
func (s *sharing) do(ctx context.Context, key string, work func() outcome) (renderer.Artifact, error) {
	stored, follows := s.tasks.LoadOrStore(key, &task{tried: make(chan struct{})})
	t := stored.(*task)
	if follows {
		select {
		case <-t.tried:
		case <-ctx.Done():
			return renderer.Artifact{}, ctx.Err()
		}
	} else {
		defer close(t.tried)
	}
	if o := t.known.Load(); o != nil {
		return o.artifact, o.err
	}
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return renderer.Artifact{}, err
	}
	defer s.slots.Release(1)
	if o := t.known.Load(); o != nil {
		return o.artifact, o.err
	}
	o := work()
	if o.err != nil && ctx.Err() != nil {
		return renderer.Artifact{}, ctx.Err()
	}
	if !o.own {
		t.known.Store(&o)
	}
	return o.artifact, o.err
}
