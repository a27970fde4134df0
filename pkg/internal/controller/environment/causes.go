package environment

import (
	"context"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/rootcause"
)

// findCauses keeps the root causes in the status current. It comes after the writes, so that it holds none of them up.
func (r *reconcile) findCauses(ctx context.Context) (outcome, error) {
	nodes, since := r.Subject().InDoubt()
	if len(nodes) == 0 {
		r.searches.forget(r.Env.Namespace)
		return proceed, nil
	}
	now := time.Now().UTC().Truncate(time.Microsecond)
	if again, ok := r.searches.start(r.Env.Namespace, since.Add(rootcause.Pause), now); !ok {
		return outcome{Result: Result{RequeueAt: again}}, nil
	}
	defer r.searches.done()

	search := rootcause.Search{Revision: r.Revision.Number, FailAfter: r.failAfter(), Now: now}
	for _, f := range r.Findings(ctx, r.Objects.Accounts, findingsTimeout) {
		switch {
		case !slices.Contains(nodes, f.Node) || r.awaitsRetry(f.Node):
		case f.Reason.Known():
			cause := v1alpha1.RootCause{Components: f.Components, Reason: f.Reason, Summary: f.Summary, Next: f.Next}
			search.Found = append(search.Found, rootcause.Cause{RootCause: cause, Node: f.Node, Pod: f.Pod})
		case f.CutShort:
			search.Unseen = append(search.Unseen, f.Node)
		}
	}
	state, next := rootcause.Status.Get(r.Features()).After(search), r.Snapshot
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

func (r *reconcile) work(nodes []engine.ID) rootcause.Work {
	switch {
	case !r.Progressing():
		return rootcause.Idle
	case slices.ContainsFunc(nodes, func(id engine.ID) bool { return !r.observed.nodes[id].NotStarted }):
		return rootcause.Active
	}
	return rootcause.Queued
}
