package environment

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
)

// Result says when to reconcile again if no watch and no notification asks for it sooner.
type Result struct {
	// Requeue asks for that at once, as after a write whose outcome is yet to be observed.
	Requeue bool
	// Backoff asks for it after a pause that grows, as after a write that was refused.
	Backoff bool
	// RequeueAt is zero for never.
	RequeueAt time.Time
}

// merge returns the result that serves both.
func (r Result) merge(other Result) Result {
	if r.RequeueAt.IsZero() || !other.RequeueAt.IsZero() && other.RequeueAt.Before(r.RequeueAt) {
		r.RequeueAt = other.RequeueAt
	}
	return Result{Requeue: r.Requeue || other.Requeue, Backoff: r.Backoff || other.Backoff, RequeueAt: r.RequeueAt}
}

// outcome is what a step returns.
type outcome struct {
	Result
	// change is saved before the next step. It is nil if there is nothing to save.
	change *change
	// stop skips the remaining steps.
	stop bool
}

// proceed is the outcome of a step that has nothing to report.
var proceed outcome

// saving goes on once next is stored.
func saving(next snapshot.Snapshot) outcome { return outcome{change: &change{next: &next}} }

// stopping stops once next is stored.
func stopping(next snapshot.Snapshot) outcome {
	return outcome{change: &change{next: &next}, stop: true}
}

// startingOver stores a change that outdates the snapshot, and starts a new reconcile.
func startingOver(c change) outcome {
	return outcome{Result: Result{Requeue: true}, change: &c, stop: true}
}
