package environment

import (
	"context"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/rootcause"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// decide observes the cluster, asks the engine what to do, and returns that as a change. Later steps carry it out.
func (r *reconcile) decide(ctx context.Context) (outcome, error) {
	decision, err := r.observeAndDecide(ctx)
	if err != nil {
		return proceed, err
	}
	if r.decided, err = r.withShared(ctx, decision); err != nil {
		return proceed, err
	}
	next := r.withHosts(ctx, r.observed.addTo(withDecision(r.Snapshot, decision)))
	keeps, err := r.settleKeeps(ctx)
	if err != nil {
		return proceed, err
	}
	contents.KeepsStatus.Set(&next.Env.Status.Features, keeps)
	// A rollback is requested in the transaction that stores the failure.
	rollback, err := r.rollbackFor(ctx, decision)
	if err != nil {
		return proceed, err
	}
	return outcome{
		Result: r.observed.Result.merge(Result{RequeueAt: decision.RequeueAt}),
		change: &change{next: &next, request: rollback, checkLease: len(decision.Writes) > 0},
	}, nil
}

// observeAndDecide decides on what the caches hold. It decides again on fresh reads if that
// would fail a node, give a verdict or risk a volume claim.
func (r *reconcile) observeAndDecide(ctx context.Context) (decision engine.Decision, err error) {
	decide := engine.Decide
	if r.Env.Deleting() {
		decide = engine.Teardown
	}
	in, fresh := r.engineInput(), freshness{nodes: r.refreshedNodes()}
	for {
		// The clock is read first, so whatever is called late was seen after its deadline.
		in.Now = time.Now().UTC().Truncate(time.Microsecond)
		if r.observed, err = r.observe(ctx, in, fresh); err != nil {
			return decision, err
		}
		in.Observed = r.observed.nodes
		if in.Blocker, err = r.blocker(ctx, in); err != nil {
			return decision, err
		}
		decision = decide(in)
		if !fresh.claims && needsFreshClaims(r.Snapshot, decision) {
			fresh.claims = true
		} else if !slices.ContainsFunc(decision.Recheck, func(id engine.ID) bool { return !fresh.nodes[id] }) {
			return decision, nil
		}
		for _, id := range decision.Recheck {
			fresh.nodes[id] = true
			// A release is judged against its source.
			for _, before := range r.Inventory[id].After {
				fresh.nodes[before] = fresh.nodes[before] || r.Inventory[before].Stage == engine.StageSource
			}
		}
	}
}

// engineInput is all that the engine needs of the snapshot.
func (r *reconcile) engineInput() engine.Input {
	handovers, orphan := handover.Status.Get(r.Features()), r.Env.Deletion == store.Orphan
	in := engine.Input{
		Revision: engine.Revision{
			Number: r.Revision.Number, Plan: r.Plan, Deadline: r.Revision.Deadline,
			Continue: r.Revision.OnFailure == v1alpha1.OnFailureContinue, Rollback: r.Revision.Restores != 0,
			UserRetry: r.Revision.Cause == v1alpha1.CauseRetry, Undoing: r.Revision.Cause == v1alpha1.CauseRollback,
		},
		State: r.State, Inventory: r.Inventory, Slots: r.slots, Suspended: r.Env.Suspended(),
		Restarting:  reload.Status.Get(r.Features()).Graces(reload.Requested.Get(r.Env.Features), r.Plan),
		RunByOthers: handovers.RunByOthers(r.Plan), Orphan: orphan, Returned: handovers.Returned(orphan),
		RootCauses: rootcause.Status.Get(r.Features()).ByNode(r.Revision.Number),
	}
	if len(r.Env.Retain) > 0 {
		in.Revision.Plan = r.Plan.Retaining(r.Env.Retain)
		in.Inventory = r.Inventory.Retaining(in.Revision.Plan)
	}
	return in
}

// withDecision returns s as a decision leaves it.
func withDecision(s snapshot.Snapshot, decision engine.Decision) snapshot.Snapshot {
	s = withConflict(s, "", "")
	s.State = decision.State
	s.Inventory = decision.Inventory
	s.Env.Status.Revision = s.Env.Active
	s.Env.Status.Report = decision.Report
	features := &s.Env.Status.Features
	handover.Status.Set(features, handover.Status.Get(*features).After(s.Plan, decision))
	leftover.RetainedStatus.Set(features, leftover.RetainedStatus.Get(*features).After(decision.Inventory))
	pins.HeadsStatus.Set(features, pins.Heads(pins.HeadsStatus.Get(*features), decision.Fetches))
	// Most environments have had no search, and so have nothing to drop.
	if causes := rootcause.Status.Get(*features); causes.Revision != 0 {
		inDoubt, _ := s.Subject().InDoubt()
		rootcause.Status.Set(features, causes.Only(inDoubt))
	}
	return s
}

// withHosts adds to next where the environment is reached.
func (r *reconcile) withHosts(ctx context.Context, next snapshot.Snapshot) snapshot.Snapshot {
	addresses := hosts.Status.Get(next.Features())
	scope := hosts.Scope{Namespace: r.Env.Namespace, Inventory: next.Inventory, Observed: r.observed.nodes}
	if r.Env.Deleting() {
		// The routes go during a teardown, but their hosts are what it leaves. So none is taken back, and the cache will do.
		addresses = hosts.Join(addresses, scope.Update(ctx, addresses, r.Routes, r.Routes))
	} else {
		// Whoever waits for the verdict gets the URLs with it.
		scope.Fresh = r.State.Phase != next.State.Phase || !r.State.ReadyAt.Equal(next.State.ReadyAt)
		addresses = scope.Update(ctx, addresses, r.Routes, r.Routes.Live())
		next.Contents = next.Contents.Serving(addresses)
	}
	hosts.Status.Set(&next.Env.Status.Features, addresses)
	return next
}
