package environment

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// planRestarts decides which workloads to restart for a changed Secret, and stores that before it is done.
// It also ends the grace of users' restarts that have rolled out.
func (r *reconcile) planRestarts(ctx context.Context) (outcome, error) {
	if r.Env.Deleting() {
		return proceed, nil
	}
	in := reload.Input{
		State: reload.Status.Get(r.Features()), Secrets: reload.SecretVersions(r.Plan, r.Inventory, r.observed.nodes),
		Observed: r.observed.nodes, Plan: r.Plan, WaitsFor: r.reloadWaitsFor(), Wait: r.ReloadWait,
		Now: time.Now().UTC().Truncate(time.Microsecond),
	}
	r.restarts = reload.Decide(in)
	problem, requests := "", reload.Requested.Get(r.Env.Features)
	finished, needsWorkloads := requests.Finished(in)
	if r.restarts.NeedsWorkloads || needsWorkloads {
		var err error
		if in.Namespace, err = r.Objects.Running(ctx, r.Target(), r.stayingReleases()); err != nil {
			problem = fmt.Sprintf("cannot read the workloads: %v", err)
		}
		r.restarts = reload.Decide(in)
		finished, _ = requests.Finished(in)
	}
	r.restarts.State.Finished = finished
	out := outcome{Result: Result{RequeueAt: r.restarts.RequeueAt}}
	if len(r.restarts.Due) > 0 {
		out.change = r.savingRestarts(ctx)
		r.restarts.Made = nil
	}
	r.restarts.State.Problem = problem
	return out, nil
}

// restartWorkloads carries the restarts out. What the cluster refuses is shown, and holds up nothing else.
// The watch brings the reconcile that finds them done.
func (r *reconcile) restartWorkloads(ctx context.Context) (outcome, error) {
	if r.Env.Deleting() {
		return proceed, nil
	}
	state := &r.restarts.State
	for _, restart := range r.restarts.Due {
		if r.Lease.Lapsed() {
			return proceed, store.ErrNotHolder
		}
		if err := r.Objects.Restart(ctx, r.Target(), restart); err != nil {
			state.Problem = cmp.Or(state.Problem, fmt.Sprintf("cannot restart %s: %v", restart.Workload, err))
		}
	}
	out := outcome{Result: Result{Backoff: state.Problem != ""}}
	if !sameJSON(reload.Status.Get(r.Features()), *state) {
		out.change = r.savingRestarts(ctx)
	}
	return out, nil
}

// savingRestarts stores the state of the restarts, with an event for each that was made.
func (r *reconcile) savingRestarts(ctx context.Context) *change {
	next, made := r.Snapshot, r.restarts.Made
	reload.Status.Set(&next.Env.Status.Features, r.restarts.State)
	return &change{next: &next, rows: func(tx *store.Tx) error {
		for _, restart := range made {
			detail := fmt.Sprintf("restarted %s for a change of %s", restart.Workload, strings.Join(restart.Secrets, ", "))
			if err := tx.Record(ctx, r.Env.Event(actor, "reload", detail)); err != nil {
				return err
			}
		}
		return nil
	}}
}

// reloadWaitsFor says what the environment as a whole makes restarts wait for.
func (r *reconcile) reloadWaitsFor() string {
	switch {
	case r.Env.Suspended():
		return "the environment to be resumed"
	case r.Progressing():
		return fmt.Sprintf("the verdict on revision %d", r.Revision.Number)
	}
	return ""
}

// stayingReleases returns what was seen of the components' objects that are staying.
func (r *reconcile) stayingReleases() engine.Observations {
	seen := engine.Observations{}
	for id, e := range r.Inventory {
		if e.Kind == nodekind.Object && e.Component != "" && !e.Removing {
			seen[id] = r.observed.nodes[id]
		}
	}
	return seen
}
