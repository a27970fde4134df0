package service

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// UndoRollout aborts a rollout if it is unfinished, and starts one that gives its targets their earlier overrides back.
func (s *Session) UndoRollout(
	ctx context.Context, tenant, ref string, request v1alpha1.UndoRolloutRequest,
) (none v1alpha1.Rollout, err error) {
	if err := s.needPart(v1alpha1.RoleDeployer, tenant); err != nil {
		return none, err
	}
	options := v1alpha1.ChangeOptions{DryRun: request.DryRun, Rendered: request.Rendered}
	return s.start(ctx, tenant, options, func(tx *store.Tx) (none startedRollout, _ error) {
		ro, err := s.findRolloutFor(ctx, tx, v1alpha1.RoleDeployer, tenant, ref)
		if err != nil {
			return none, err
		}
		if ro.IsUndo() {
			return none, fail(ErrConflict, "rollout %d is the undo of rollout %d; to go forward again, start a new one",
				ro.Number, ro.Undoes)
		}
		envs, err := undoable(ctx, tx, ro)
		was := ro.Phase
		if err == nil && !was.Finished() {
			err = s.abort(ctx, tx, &ro)
		}
		if err != nil {
			return none, err
		}
		undo := store.Rollout{Entries: map[string]store.RolloutEntry{}, Rollout: v1alpha1.Rollout{
			Undoes: ro.Number, Waves: []int{len(envs)}, Concurrency: ro.Concurrency, MaxFailures: len(envs),
			AllowReplace: request.AllowReplace,
		}}
		for _, env := range envs {
			undo.Entries[env.Name] = ro.Entries[env.Name]
		}
		started, err := s.operation(tx).startRollout(ctx, undo, envs)
		if revision.IsRefusal(err) && !was.Finished() {
			err = fail(ErrConflict, "%v\nRollout %d is still %s; to stop it, run: %s",
				err, ro.Number, was, phrase.Command(ro.Tenant, "rollout abort", ro.Number))
		}
		return started, err
	})
}

// reverted gives env's overrides without the change of entry. A field that the document has changed since gets no old override back.
func reverted(env store.Environment, entry store.RolloutEntry) model.Overrides {
	before := model.Overrides(entry.Before).UntouchedBy(entry.Document, env.Document)
	return model.Overrides(env.Overrides).Reverting(before, entry.After)
}

// checkLatest refuses to take a change out from under a later promotion, which would leave a mix that nobody has tested.
func checkLatest(ctx context.Context, tx *store.Tx, env store.Environment, entry store.RolloutEntry) error {
	after := model.Overrides(entry.After)
	for _, o := range env.Overrides {
		if (o.Cause == v1alpha1.CausePromote || o.Cause == v1alpha1.CauseRollout) && !after.Has(o) && !after.Promoted().Has(o) {
			return fail(ErrConflict, "a later %s has changed %s; undo that first, or roll the environment back", o.Cause, o.Field())
		}
	}
	// A promotion leaves no override where the document has its value. So only the history tells that from an unset.
	dropped := model.Overrides(env.Overrides).Promoted().Contradicted(env.Document, after.Promoted())
	if len(dropped) == 0 || entry.Revision == 0 {
		return nil
	}
	later, err := tx.Revisions(ctx, env, entry.Revision)
	for _, r := range later {
		if r.Cause == v1alpha1.CausePromote || r.Cause == v1alpha1.CauseRollout {
			return fail(ErrConflict, "a later %s has changed %s; undo that first, or roll the environment back",
				r.Cause, dropped[0].Field())
		}
	}
	return err
}

// undoable lists the targets that still have something of ro. Those under way come first, since they take up the cap.
func undoable(ctx context.Context, tx *store.Tx, ro store.Rollout) ([]store.Environment, error) {
	envs, err := targetsOf(ctx, tx, ro)
	if err != nil {
		return nil, err
	}
	byPhase := map[v1alpha1.TargetPhase][]store.Environment{}
	for _, t := range ro.Targets {
		env, exists := envs[t.Environment]
		if !exists {
			continue
		}
		entry := ro.Entries[t.Environment]
		last, err := tx.Revision(ctx, env, env.Requested)
		if err != nil {
			return nil, err
		}
		// Other content under the same tag needs no override.
		repinned := len(entry.Replaced) > 0 && slices.ContainsFunc(ro.Cargo.Pins, func(pin v1alpha1.Pin) bool {
			return pins.Has(last.Pins, pin) && !pins.Has(entry.Pins, pin)
		})
		if repinned || len(reverted(env, entry).Differing(env.Overrides)) > 0 {
			byPhase[t.Phase] = append(byPhase[t.Phase], env)
		}
	}
	if len(byPhase) == 0 {
		return nil, fail(ErrConflict, "no environment has anything of rollout %d, so there is nothing to undo", ro.Number)
	}
	return slices.Concat(byPhase[v1alpha1.TargetReleasing], byPhase[v1alpha1.TargetFailed], byPhase[v1alpha1.TargetSoaking],
		byPhase[v1alpha1.TargetDone]), nil
}
