package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/tested"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// step decides, and requests the revisions that the decision asks for, in the name of whoever started ro.
// The caller stores ro in the same edit.
func (s *Service) step(ctx context.Context, tx *store.Tx, ro *store.Rollout) error {
	if err := checkConfirmed(ctx, tx, ErrConflict, "no rollout moves"); err != nil {
		return err
	}
	decision, envs, err := decideRollout(ctx, tx, *ro)
	if err != nil {
		return err
	}
	before := ro.Phase
	ro.Rollout = decision.Rollout
	r := s.As(access.With(ro.StartedBy, v1alpha1.RoleDeployer, ro.Tenant)).reviser(tx, false)
	spent := func() bool { return len(ro.In(v1alpha1.TargetFailed)) > ro.MaxFailures }
	for _, i := range decision.Release {
		t := &ro.Targets[i]
		if spent() {
			t.Phase = v1alpha1.TargetPending
			continue
		}
		env := envs[t.Environment]
		switch t.Revision, err = r.releaseTarget(ctx, *ro, env); {
		case isRefusal(err):
			t.Phase = v1alpha1.TargetFailed
			t.Message = "cannot take the change: " + err.Error()
		case err != nil:
			return err
		case env.Suspended():
			// Only an undo gets here. Had it skipped the target, resuming that would bring back what was to be undone.
			t.Phase = v1alpha1.TargetDone
			t.Message = "stored, and waits for the suspension to end"
			t.Revision = 0
		}
	}
	if len(decision.Release) > 0 && spent() {
		if decision, _, err = decideRollout(ctx, tx, *ro); err != nil {
			return err
		}
		ro.Rollout = decision.Rollout
	}
	if ro.Phase == before {
		return nil
	}
	return tx.Record(ctx, ro.Event("controller", "conclude", describeRollout(ro.Rollout)))
}

// describeRollout gives a rollout's phase, with the reason and the targets that failed.
func describeRollout(ro v1alpha1.Rollout) string {
	text := string(ro.Phase)
	if ro.Message != "" {
		text += ": " + ro.Message
	}
	if failed := ro.In(v1alpha1.TargetFailed); len(failed) > 0 {
		text += fmt.Sprintf(" (failed: %.200s)", strings.Join(failed, ", "))
	}
	return text
}

// isRefusal tells a fault of documents, which leaves the transaction usable, from one of the database.
func isRefusal(err error) bool {
	_, problems := errors.AsType[model.Problems](err)
	_, user := errors.AsType[userError](err)
	return problems || user
}

// targetChange is what a rollout makes of one target.
type targetChange struct {
	overrides model.Overrides
	inputs    *inputs
	left      []string
	expected  tested.Expectation
	replaced  []v1alpha1.Pin
}

func (r *reviser) changeFor(ctx context.Context, ro store.Rollout, env store.Environment) (t targetChange, err error) {
	entry := ro.Entries[env.Name]
	if ro.Undoes != 0 {
		t.overrides = reverted(env, entry)
		err = checkLatest(env, entry)
	} else {
		t.overrides, t.left, err = r.rolloutOverrides(ctx, ro, env)
	}
	if err != nil {
		return t, err
	}
	env.Overrides = t.overrides
	if ro.Undoes != 0 {
		t.inputs, err = r.Inputs(ctx, env)
	} else {
		_, t.inputs, err = r.Promoted(ctx, env, ro.Cargo)
	}
	if err != nil {
		return t, err
	}
	// A reference that floats again after an undo starts from where it was, not from where it leads now.
	t.inputs.Pins = slices.Concat(t.inputs.Pins, entry.Pins)
	if ro.Undoes != 0 {
		t.inputs.take(entry.Replaced)
	} else {
		t.replaced = t.inputs.take(ro.Cargo.Pins)
	}
	t.expected, err = r.expectedImages(ctx, env, t.inputs, ro.Cargo, ro.AllowDifferences)
	return t, err
}

// rolloutOverrides gives env's overrides with the cargo, unless that would undo what someone has done since the start.
func (r *reviser) rolloutOverrides(ctx context.Context, ro store.Rollout, env store.Environment) (model.Overrides, []string, error) {
	l, err := r.preparePromotion(ctx, env, ro.Cargo, v1alpha1.CauseRollout)
	if err != nil {
		return nil, nil, err
	}
	overrides, left := l.overrides()
	now := model.Overrides(env.Overrides)
	for _, is := range now.Present(env.Document, now.Contradicted(env.Document, ro.Entries[env.Name].Found)) {
		if overrides.Contradicted(env.Document, model.Overrides{is}).Has(is) {
			return nil, nil, fail(ErrConflict, "%s has been changed since the rollout started", is.Field())
		}
	}
	return overrides, left, nil
}

// releaseTarget gives env the change, notes in ro how to undo that, and returns the revision. A refusal has stored nothing.
func (r *reviser) releaseTarget(ctx context.Context, ro store.Rollout, env store.Environment) (int, error) {
	t, err := r.changeFor(ctx, ro, env)
	if err != nil {
		return 0, err
	}
	t.inputs.earlier = consent{ro.AllowReplace, ro.Entries[env.Name].Consent}
	ref, err := r.propose(ctx, env, t.inputs, v1alpha1.CauseRollout)
	if err != nil {
		return 0, err
	}
	if ro.Undoes == 0 {
		rendered, _ := t.inputs.Render() // The turn has rendered it.
		ro.Entries[env.Name] = store.RolloutEntry{
			UID: env.UID, Document: env.Document, Reading: rendered.Model.Reading(ro.Cargo), Expected: t.expected.JSON(),
			Before: env.Overrides, After: t.overrides, Pins: t.inputs.Last.Pins, Replaced: t.replaced,
		}
	}
	if len(t.expected) > 0 {
		if err := r.tx.SetExpected(ctx, env, ref.Revision, t.expected); err != nil {
			return 0, err
		}
	}
	return ref.Revision, r.storeOverrides(ctx, env, t.overrides, v1alpha1.CauseRollout)
}
