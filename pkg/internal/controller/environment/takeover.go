package environment

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/takeover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// advanceTakeover does the work of the stage that each handover has stored, and stores the next stage.
func (r *reconcile) advanceTakeover(ctx context.Context) (_ outcome, err error) {
	stored := handover.Status.Get(r.Features())
	state := stored
	if !r.Env.StatusIsCurrent() && !r.Env.Deleting() {
		if state, err = r.Takeover(r.Plan).FindOldOwners(ctx, r.Objects.Live, r.namespace); err != nil {
			return proceed, err
		}
	}
	if r.Lease.Lapsed() {
		return proceed, store.ErrNotHolder
	}
	state = takeover.Cluster{Live: r.Objects.Live, Namespace: r.Env.Namespace}.Advance(ctx, state, r.Inventory)
	next := r.Snapshot
	out := outcome{change: &change{next: &next}}
	switch conflict := state.Conflict(r.Plan); {
	case r.Env.Deleting() && state.Stuck() != "":
		next.Env.Status.Report.Notice = state.Stuck()
		out.Result = r.takeoverResult(state)
		out.stop = true
	case r.Env.Deleting():
		state = state.Abandoning(r.Env.Deletion == store.Orphan)
	case conflict != "":
		next = next.Failed(conflict)
	case len(state)+len(stored) == 0:
		return proceed, nil
	}
	handover.Status.Set(&next.Env.Status.Features, state)
	return out, nil
}

// takeoverResult says when to look again at the old owners' objects, which are not watched.
// Old files leave Git within minutes or within months, so the pause grows.
func (r *reconcile) takeoverResult(state handover.State) Result {
	if len(state) == 0 {
		return Result{}
	}
	pause := min(max(time.Since(r.Revision.StartedAt())/10, time.Second), time.Minute)
	return Result{Backoff: state.Working() || r.Env.Deleting() && len(r.Inventory) == 0, RequeueAt: time.Now().Add(pause)}
}
