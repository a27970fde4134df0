package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// AdvanceGate does what has become due at an environment's gate: it ends the holds whose time is up, requests the changes that
// were left behind, and lets the revision go whose window has opened. It decides within the edit, so any replica may call it.
func (s *Session) AdvanceGate(ctx context.Context, tenant, name string) error {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return err
	}
	step := func(f func(operation, store.Environment) error) error {
		return s.edit(ctx, tenant, func(tx *store.Tx) error {
			if err := checkConfirmed(ctx, tx, ErrUnavailable, "no gate opens"); err != nil {
				return err
			}
			env, err := tx.Environment(ctx, tenant, name)
			if err != nil || env.Deleting() {
				return err
			}
			return f(s.operation(tx), env)
		})
	}
	err := step(func(op operation, env store.Environment) error { return op.advanceGate(ctx, env) })
	if revision.IsRefusal(err) && !errors.Is(err, ErrUnavailable) {
		refusal := err
		err = step(func(op operation, env store.Environment) error { return op.stall(ctx, env, refusal) })
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

func (op operation) advanceGate(ctx context.Context, env store.Environment) error {
	env, err := op.withoutUnfit(ctx, env)
	if err != nil {
		return err
	}
	latest, err := op.tx.Revision(ctx, env, env.Latest)
	if err != nil {
		return err
	}
	switch ended := slices.IndexFunc(env.Holds, op.hasEnded); {
	case ended >= 0:
		// A further one is still due afterwards.
		_, err = op.resume(ctx, env, v1alpha1.ResumeRequest{Hold: env.Holds[ended].Number})
	case env.Gating.Behind && env.Gating.Problem == "" && !env.Suspended() && !env.Gating.HotfixWaits() &&
		latest.Phase != v1alpha1.PhaseProgressing:
		_, err = op.release(ctx, env, keepAside, v1alpha1.ChangeOptions{})
	}
	if err != nil {
		return err
	}
	if env, err = op.tx.Environment(ctx, env.Tenant, env.Name); err != nil {
		return err
	}
	_, err = op.Keeper().Advance(ctx, env)
	return err
}

func (op operation) hasEnded(h v1alpha1.Hold) bool {
	return !h.Until.IsZero() && !op.tx.Now().Before(h.Until)
}

// stall leaves to a user what the server could not do by itself, as for lack of consent.
func (op operation) stall(ctx context.Context, env store.Environment, refusal error) (err error) {
	holds := slices.Clone(env.Holds)
	way := "retry"
	for i, h := range holds {
		if op.hasEnded(h) {
			holds[i].Until = time.Time{}
			way = "resume"
		}
	}
	if env, err = op.tx.SetHolds(ctx, env, holds); err != nil {
		return err
	}
	env.Gating.Problem = fmt.Sprintf("the stored changes could not go on by themselves, and need a %s: %v", way, refusal)
	if err := op.tx.Record(ctx, env.Event(revision.Controller, "stall", env.Gating.Problem)); err != nil {
		return err
	}
	_, err = op.Keeper().Advance(ctx, env)
	return err
}

// changeWaits reports whether the change of a revision, whose number may be 0, has yet to pass the gate.
// Other requests may have superseded that revision, and a hotfix or a rollback may have overtaken it.
func changeWaits(ctx context.Context, tx *store.Tx, env store.Environment, number int) (bool, error) {
	if number == 0 || !env.Held() && !env.Gating.Behind {
		return false, nil
	}
	since, err := tx.Revisions(ctx, env, number-1)
	return err == nil && !slices.ContainsFunc(since, func(r store.Revision) bool {
		overtook := r.Cause == v1alpha1.CauseHotfix || r.Cause == v1alpha1.CauseRollback
		return !overtook && (r.Phase == v1alpha1.PhaseRejected || !r.Held)
	}), err
}

func rulesOf(e *model.Environment) gate.Rules { return gate.RulesOf(e.Approvals, e.Windows) }

// mostWindowSets bounds what looser documents that wait can add to the windows in force.
const mostWindowSets = 10

// gatingFor gives what the gate remembers once e replaces was, which is nil for a new environment.
// A document that leaves the gate as it was asks for nothing, so a rejection outlasts the same file.
func (a *applier) gatingFor(state gate.State, was, e *model.Environment) gate.State {
	if rules := rulesOf(e); was == nil || !gate.SameRules(&rules, new(rulesOf(was))) {
		state = state.Storing(rules, a.tx.Now())
	}
	if len(state.Rules.Windows) > mostWindowSets {
		a.refuse(&e.Document, "spec.windows",
			"have changed too often without any of that passing the gate; let the change that waits go first")
	}
	if e.TTL != 0 && state.Rules.Any() {
		a.refuse(&e.Document, "spec.ttl",
			"would delete an environment whose gate is still in force; remove the gate first, and add this later")
	}
	return state
}

// wantingAgain returns env so that its next revision asks for the stored document's rules, even if they have been rejected.
func wantingAgain(env store.Environment, now time.Time) (store.Environment, error) {
	if env.Gating.RejectedIn == 0 {
		return env, nil
	}
	e, err := resolve.Environment(env.Document)
	if err == nil {
		env.Gating = env.Gating.Storing(rulesOf(e), now)
	}
	return env, err
}

// checkUngated refuses a deletion that the gate would hold, or else anyone could be rid of that by making the environment anew.
func checkUngated(env store.Environment, now time.Time) error {
	switch result := gate.Check(gate.Candidate{Rules: env.Gating.Rules, Now: now}); {
	case result.Open() || env.Running() == 0 || env.Deleting():
		return nil
	case result.Phase == v1alpha1.PhaseAwaitingApproval:
		return fail(ErrConflict,
			"environment %s needs approvals; to delete it, first apply it without spec.approval, and have that approved", env.Name)
	default:
		return fail(ErrConflict, "environment %s is not deleted outside its windows; try again in %s",
			env.Name, gate.Opening(gate.WindowsAt(env.Gating.Rules.Windows, now)))
	}
}
