package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Rollback returns an environment to the documents and pins of a revision that was ready.
// It leaves the request as it is, sets aside what it undoes, and adds a hold.
func (s *Session) Rollback(ctx context.Context, tenant, name string, request v1alpha1.RollbackRequest) (v1alpha1.ChangeResult, error) {
	if err := cmp.Or(s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name), checkReason(request.Reason)); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	rollBack := func(op operation, env store.Environment) (none revision.Result, err error) {
		target, err := rollbackTarget(ctx, op.tx, env, request.To)
		if err != nil {
			return none, err
		}
		present, err := op.tx.Revision(ctx, env, env.Requested)
		if err != nil {
			return none, err
		}
		in, err := op.InputsOf(ctx, env, target.Number)
		if err != nil {
			return none, err
		}
		if err := op.mayRestore(ctx, env, in); err != nil {
			return none, err
		}
		if why, err := resolve.RollbackRefusal(ctx, op.tx, env, in.Env.JSON(), in.Loan); err != nil {
			return none, err
		} else if why != "" {
			return none, fail(ErrConflict, "environment %s cannot return to revision %d: %s", env.Name, target.Number, why)
		}
		if _, err := in.Render(); err != nil {
			return none, fail(ErrConflict, "revision %d does not fit cluster %s as that is now: %v", target.Number, env.Cluster, err)
		}
		if in, _, err = revision.Rendered(op.AsPassed(ctx, env, in)); err != nil {
			return none, err
		}
		restores := cmp.Or(target.Restores, target.Number)
		undo, err := resolve.Undo(ctx, op.tx, env, target.Number)
		if err != nil {
			return none, err
		}
		if err := op.tx.SetUndone(ctx, env, target.Number, nil); err != nil {
			return none, err
		}
		hold := v1alpha1.Hold{
			Kind: v1alpha1.HoldRollback, Reason: cmp.Or(op.tx.Origin().Reason, fmt.Sprintf("rolled back to revision %d", restores)),
		}
		if env, err = s.hold(ctx, op.tx, env, hold); err != nil {
			return none, err
		}
		return op.Submit(ctx, revision.Request{
			Env: env, Inputs: in.WithAside(aside.AfterRollback(env.NextRevision(), undo.Fields())), Cause: v1alpha1.CauseRollback,
			Restores: restores, WasProtected: present.Protected, AllowReplace: request.AllowReplace,
		})
	}
	return s.Because(request.Reason).changeOne(ctx, tenant, name, request.ChangeOptions, rollBack)
}

func rollbackTarget(ctx context.Context, tx *store.Tx, env store.Environment, to int) (store.Revision, error) {
	if to == 0 {
		return previous(ctx, tx, env)
	}
	target, err := revisionOf(ctx, tx, env, to)
	if err == nil && target.ReadyAt.IsZero() {
		err = fail(ErrConflict, "revision %d of %s was never ready; %s shows those that were",
			to, env.Name, phrase.Command(env.Tenant, "history", env.Name))
	}
	return target, err
}

// previous finds the last ready revision that differs from the newest that has passed the gate.
func previous(ctx context.Context, tx *store.Tx, env store.Environment) (store.Revision, error) {
	newest, err := tx.Revision(ctx, env, max(env.Passed().Latest, 1))
	switch {
	case err != nil:
		return newest, err
	case newest.Restores != 0 && (newest.Phase == v1alpha1.PhaseReady || newest.Phase == v1alpha1.PhaseProgressing):
		// A repeated command must not go back another step.
		return newest, fail(ErrConflict, "environment %s is rolled back to revision %d already; name another with --to",
			env.Name, newest.Restores)
	case newest.Restores != 0:
		return revisionOf(ctx, tx, env, newest.Restores)
	}
	r, err := tx.LastReadyUnlike(ctx, env, newest.Number)
	if errors.Is(err, store.ErrNotFound) {
		err = fail(ErrConflict, "environment %s has no earlier revision that was ready and differs from this one", env.Name)
	}
	return r, err
}
