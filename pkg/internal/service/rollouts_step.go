package service

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/tested"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/waves"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// AdvanceRollout takes the step that ro is due, if any, and says when the next may be due without news.
// It looks before it edits, so that a rollout that only waits keeps nobody from editing.
func (s *Session) AdvanceRollout(ctx context.Context, ro store.Rollout) (wakeAt time.Time, err error) {
	if err := s.need(v1alpha1.RoleDeployer, ro.Tenant); err != nil {
		return wakeAt, err
	}
	decision, err := store.Read(ctx, s.store, func(tx *store.Tx) (waves.Decision, error) {
		decision, _, err := decideRollout(ctx, tx, ro)
		return decision, err
	})
	if err != nil || digestOf(decision.Rollout) == digestOf(ro.Rollout) {
		return decision.WakeAt, err
	}
	return decision.WakeAt, s.edit(ctx, ro.Tenant, func(tx *store.Tx) error {
		ro, err := tx.FindRollout(ctx, ro.Tenant, ro.Ref())
		if err != nil {
			return err
		}
		if err := s.step(ctx, tx, &ro); err != nil {
			return err
		}
		return s.putRollout(ctx, tx, ro)
	})
}

// step decides, and requests the revisions that the decision asks for, in the name and with the reason of whoever started ro.
// The caller stores ro in the same edit.
func (s *Session) step(ctx context.Context, tx *store.Tx, ro *store.Rollout) error {
	if err := checkConfirmed(ctx, tx, ErrConflict, "no rollout moves"); err != nil {
		return err
	}
	decision, envs, err := decideRollout(ctx, tx, *ro)
	if err != nil {
		return err
	}
	before := ro.Phase
	ro.Rollout = decision.Rollout
	starter := access.With(ro.StartedBy, v1alpha1.RoleDeployer, ro.Tenant)
	starter.Makers = ro.Review.Makers
	op := operation{s.reviser(tx, starter), s, tx}
	started, err := tx.RolloutOrigin(ctx, *ro)
	if err != nil {
		return err
	}
	own := tx.Origin()
	tx.SetOrigin(started)
	spent := func() bool { return len(ro.In(v1alpha1.TargetFailed)) > ro.MaxFailures }
	for _, i := range decision.Release {
		t := &ro.Targets[i]
		if spent() {
			t.Phase = v1alpha1.TargetPending
			continue
		}
		env := envs[t.Environment]
		ref, err := op.releaseTarget(ctx, *ro, env)
		t.Revision = ref.Revision
		switch {
		case revision.IsRefusal(err):
			t.Phase = v1alpha1.TargetFailed
			t.Message = "cannot take the change: " + err.Error()
		case err != nil:
			return err
		case env.Suspended():
			// Only an undo gets here. Had it skipped the target, resuming that would bring back what was to be undone.
			t.Phase = v1alpha1.TargetDone
			t.Message = "stored, and waits for the suspension to end"
			t.Revision = 0
		case ref.Awaits != "":
			t.Phase = v1alpha1.TargetWaiting
			t.Message = ref.Awaits
		}
	}
	tx.SetOrigin(own)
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
	text := phrase.Clause(string(ro.Phase), ro.Message)
	if failed := ro.In(v1alpha1.TargetFailed); len(failed) > 0 {
		text += fmt.Sprintf(" (failed: %.200s)", strings.Join(failed, ", "))
	}
	return text
}

// targetChange is what a rollout does to one target.
type targetChange struct {
	overrides model.Overrides
	inputs    revision.Inputs
	left      []string
	expected  tested.Expectation
	replaced  []v1alpha1.Pin
}

func (op operation) changeFor(ctx context.Context, ro store.Rollout, env store.Environment) (t targetChange, err error) {
	entry, given := ro.Entries[env.Name], ro.Cargo.Pins
	var in revision.Inputs
	if ro.IsUndo() {
		if err := checkLatest(ctx, op.tx, env, entry); err != nil {
			return t, err
		}
		given = entry.Replaced
		env.Overrides = reverted(env, entry)
		in, err = op.Inputs(ctx, env)
	} else {
		if env.Overrides, t.left, err = op.rolloutOverrides(ctx, ro, env); err != nil {
			return t, err
		}
		_, in, err = op.Promoted(ctx, env, ro.Cargo)
	}
	if err != nil {
		return t, err
	}
	t.overrides = env.Overrides
	// A reference that floats again after an undo starts from where it was, not from where it leads now.
	t.inputs, t.replaced = in.WithPins(slices.Concat(in.Pins, entry.Pins)).Taking(given)
	t.expected, err = op.expectedImages(ctx, env, t.inputs, ro.Cargo, ro.AllowDifferences)
	return t, err
}

// rolloutOverrides gives env's overrides with ro's change, unless that would undo what someone has done since the start.
func (op operation) rolloutOverrides(ctx context.Context, ro store.Rollout, env store.Environment) (model.Overrides, []string, error) {
	p, err := op.preparePromotion(ctx, env, ro.Cargo, v1alpha1.CauseRollout)
	if err != nil {
		return nil, nil, err
	}
	if err := op.checkHotfixesSince(ctx, ro, env, p); err != nil {
		return nil, nil, err
	}
	all, _ := p.spelledOut()
	overrides, left := p.overrides()
	now := model.Overrides(env.Overrides)
	for _, is := range now.Present(env.Document, now.Contradicted(env.Document, ro.Entries[env.Name].Found)) {
		if all.Contradicted(env.Document, model.Overrides{is}).Has(is) {
			return nil, nil, fail(ErrConflict, "%s has been changed since the rollout started", is.Field())
		}
	}
	return overrides, left, nil
}

// releaseTarget gives env the change, notes in ro how to undo that, and returns the revision. A refusal has stored nothing.
func (op operation) releaseTarget(ctx context.Context, ro store.Rollout, env store.Environment) (none revision.Result, _ error) {
	t, err := op.changeFor(ctx, ro, env)
	if err != nil {
		return none, err
	}
	consent := revision.Consent{AllowReplace: ro.AllowReplace, Shown: ro.Entries[env.Name].Consent}
	q := revision.Request{Env: env, Inputs: t.inputs, Cause: v1alpha1.CauseRollout, Earlier: consent, WayBack: ro.IsUndo()}
	alone, err := op.nothingWaits(ctx, env)
	if err != nil {
		return none, err
	}
	if alone {
		q.Approvals = ro.Review.Approvals
	}
	ref, err := op.Propose(ctx, q)
	if err != nil {
		return none, err
	}
	if !ro.IsUndo() {
		rendered, _ := t.inputs.Render() // changeFor has rendered it.
		ro.Entries[env.Name] = store.RolloutEntry{
			UID: env.UID, Document: env.Document, Reading: rendered.Model.ComponentsMatching(ro.Cargo), Expected: t.expected.JSON(),
			Before: env.Overrides, After: t.overrides, Pins: t.inputs.Last.Pins, Replaced: t.replaced, Revision: ref.Revision,
		}
	}
	entry := ro.Entries[env.Name]
	entry.Alone = 0
	if alone {
		entry.Alone = ref.Revision
	}
	ro.Entries[env.Name] = entry
	if err := op.notePromoted(ctx, env, ro.Cargo); err != nil {
		return none, err
	}
	if len(t.expected) > 0 {
		if err := op.tx.SetExpected(ctx, env, ref.Revision, t.expected); err != nil {
			return none, err
		}
	}
	return ref, op.StoreOverrides(ctx, env, t.overrides, v1alpha1.CauseRollout)
}
