package environment

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/rootcause"
)

// searchesAtOnce leaves most of a cluster's workers to releases and verdicts, however many environments are broken.
const searchesAtOnce = 2

// findCauses keeps the root causes in the status current. It comes after the writes, so that it holds none of them up.
func (r *reconcile) findCauses(ctx context.Context) (outcome, error) {
	now := time.Now().UTC().Truncate(time.Microsecond)
	nodes, since := r.Subject().InDoubt()
	if len(nodes) == 0 {
		r.searched.Delete(r.Env.Namespace)
		return proceed, nil
	}
	last, _ := r.searched.Load(r.Env.Namespace)
	if at, _ := last.(time.Time); at.After(since) {
		since = at
	}
	if due := since.Add(rootcause.Pause); now.Before(due) {
		return outcome{Result: Result{RequeueAt: due}}, nil
	}
	searches := r.searches.Add(1)
	defer r.searches.Add(-1)
	if searches > searchesAtOnce {
		// Those that come due together must not meet again.
		return outcome{Result: Result{RequeueAt: now.Add(wait.Jitter(rootcause.Pause/6, 2))}}, nil
	}
	r.searched.Store(r.Env.Namespace, now)

	var found []rootcause.Cause
	for _, f := range r.Findings(ctx, r.Objects.Accounts, findingsTimeout) {
		// A search that is cut short would take a cause back, and let it come again.
		if !f.Reason.Known() && f.CutShort {
			return outcome{Result: Result{RequeueAt: now.Add(rootcause.Pause)}}, nil
		}
		if f.Reason.Known() && slices.Contains(nodes, f.Node) && !r.awaitsRetry(f.Node) {
			cause := v1alpha1.RootCause{Components: f.Components, Reason: f.Reason, Summary: f.Summary, Next: f.Next}
			found = append(found, rootcause.Cause{RootCause: cause, Node: f.Node})
		}
	}
	before := rootcause.Status.Get(r.Features())
	state := before.After(rootcause.Search{Revision: r.Revision.Number, FailAfter: r.failAfter(), Now: now}, found)
	next := r.Snapshot
	rootcause.Status.Set(&next.Env.Status.Features, state)
	out := saving(next)
	out.RequeueAt = state.Next(now, r.work(nodes))
	out.Requeue = slices.ContainsFunc(state.Causes, func(c rootcause.Cause) bool { return c.Lasting })
	return out, nil
}

// awaitsRetry reports whether a node's error is that of an earlier revision, which is not held against this one.
func (r *reconcile) awaitsRetry(id engine.ID) bool {
	erred := slices.Contains([]engine.Status{engine.Unready, engine.Expired, engine.Failing, engine.Stalled}, r.observed.nodes[id].Status)
	return erred && r.Progressing() && r.Inventory[id].Revision != r.Revision.Number
}

// failAfter is zero once the revision has its verdict, and for a rollback, which must get as far as it can.
func (r *reconcile) failAfter() time.Duration {
	if !r.Progressing() || r.Env.Deleting() || r.Revision.Cause == v1alpha1.CauseRollback {
		return 0
	}
	return r.Plan.FailAfter
}

// work leaves out the releases that wait in Flux's queue, of which there can be thousands.
func (r *reconcile) work(nodes []engine.ID) rootcause.Work {
	begun := slices.ContainsFunc(nodes, func(id engine.ID) bool { return !r.observed.nodes[id].NotStarted })
	if begun && r.Progressing() {
		return rootcause.Active
	}
	return rootcause.Idle
}
