// Package snapshot reads all that is stored of one environment, and answers the questions that
// both the reconciler and the API ask of that.
package snapshot

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/takeover"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Snapshot is an environment with its active revision. All but Env is zero until a revision has become active.
type Snapshot struct {
	Env       store.Environment
	Revision  store.Revision
	Plan      engine.Plan
	State     engine.State
	Inventory engine.Inventory
	Contents  contents.Contents

	store *store.Store
}

// Load reads the environment that has a cluster's namespace.
func Load(ctx context.Context, st *store.Store, cluster, namespace string) (Snapshot, error) {
	s := Snapshot{store: st}
	err := st.View(ctx, func(tx *store.Tx) (err error) {
		if s.Env, err = tx.EnvironmentIn(ctx, cluster, namespace); err != nil || !s.Env.Activated() {
			return err
		}
		if s.Revision, err = tx.Revision(ctx, s.Env, s.Env.Active); err != nil {
			return err
		}
		if s.Plan, s.State, err = tx.PlanAndState(ctx, s.Env, s.Env.Active); err != nil {
			return err
		}
		if s.Contents, err = resolve.Contents(ctx, tx, s.Env, s.Env.Active); err != nil {
			return err
		}
		s.Inventory, err = tx.Inventory(ctx, s.Env)
		return err
	})
	return s, err
}

// Features are the parts of the status that features own.
func (s Snapshot) Features() section.Map { return s.Env.Status.Features }

// Progressing reports whether the active revision has no verdict yet.
func (s Snapshot) Progressing() bool { return s.State.Phase == v1alpha1.PhaseProgressing }

// Refreshing reports whether someone waits for the references to be resolved again.
func (s Snapshot) Refreshing() bool {
	until := s.Env.Refresh.Until
	return time.Now().Before(until) && !pins.RefreshedStatus.Get(s.Features()).Equal(until) && !s.Env.Deleting()
}

// Failed returns s with its revision failed, unless that has its verdict already or the environment is being deleted.
func (s Snapshot) Failed(message string) Snapshot {
	if s.Progressing() && !s.Env.Deleting() {
		s.State = s.State.Concluded(v1alpha1.PhaseFailed, message, time.Now())
	}
	return s
}

// Target is the environment as drivers see it.
func (s Snapshot) Target() driver.Target {
	t := driver.Target{
		Tenant: s.Env.Tenant, Name: s.Env.Name, Namespace: s.Env.Namespace, Mark: s.Mark(),
		Revision: s.Revision.Number, RequestedBy: s.Revision.RequestedBy, Plan: s.Plan, Pins: s.Revision.Pins,
		Deleting: s.Env.Deleting(), Suspended: s.Env.Suspended(), Retained: leftover.RetainedStatus.Get(s.Features()).Components(),
		Finished: !s.Env.Deleting() && !s.Progressing(), InFlight: s.Env.Status.Report.InFlight,
		Adopting: s.Revision.Cause == v1alpha1.CauseAdopt && s.State.ReadyAt.IsZero(), Replacing: s.Revision.AllowReplace,
	}
	if s.Refreshing() {
		t.Refresh = s.Env.Refresh.Until
		t.RefreshScopes = s.Env.Refresh.Scopes
	}
	return t
}

// Takeover is the environment as one that takes over running releases with the given plan.
func (s Snapshot) Takeover(plan engine.Plan) takeover.Subject {
	return takeover.Subject{Namespace: s.Env.Namespace, Plan: plan, Inventory: s.Inventory, State: handover.Status.Get(s.Features())}
}
