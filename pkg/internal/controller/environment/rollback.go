package environment

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// rollbackFor returns the request that undoes a failure, or nil if none is wanted or there is nothing that it may return to.
func (r *reconcile) rollbackFor(ctx context.Context, decision engine.Decision) (*request, error) {
	// A full rollback that fails is not followed by another. A partial one restores no revision, and so can be.
	if !decision.AtFault || r.Revision.OnFailure != v1alpha1.OnFailureRollback || r.Revision.Restores != 0 {
		return nil, nil
	}
	req, err := store.Read(ctx, r.Store, func(tx *store.Tx) (*request, error) { return r.rollback(ctx, tx, decision) })
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return req, err
}

// rollback returns to the last ready revision, but keeps the changes since then that are not to blame.
func (r *reconcile) rollback(ctx context.Context, tx *store.Tx, decision engine.Decision) (*request, error) {
	good, err := r.rollbackTarget(ctx, tx)
	if err != nil {
		return nil, err
	}
	failed, err := readRequest(ctx, tx, r.Env, r.Revision.Number)
	if err != nil {
		return nil, err
	}
	req := good.again(v1alpha1.CauseRollback, actor)
	req.Restores = cmp.Or(good.Restores, good.Number)
	req.Sparing = true
	req.OnFailure = v1alpha1.OnFailureHold
	// The Cluster is not the tenant's to undo, and the lender not the borrower's.
	req.inputs.Cluster = failed.inputs.Cluster
	if err := req.renewLoan(ctx, tx, r.Env.Tenant); err != nil {
		return nil, err
	}
	if r.Env.Gating.Rules.Any() {
		req.inputs.Loan = revision.PassedLoan(req.inputs.Loan, failed.inputs.Loan)
	}
	if refusal, err := resolve.RollbackRefusal(ctx, tx, r.Env, req.inputs.Environment, req.inputs.Loan); refusal != "" || err != nil {
		return nil, err
	}
	undo, err := resolve.Undo(ctx, tx, r.Env, good.Number)
	if err != nil {
		return nil, err
	}
	undone := undo.Blame(r.failure(ctx, failed, decision))
	if len(undone.Kept) > 0 {
		if req, err = r.partialRollback(ctx, tx, failed, undone.Rest); err != nil {
			return nil, err
		}
	}
	req.aside = aside.AfterRollback(r.Env.NextRevision(), undone.Fields)
	req.undoesAfter = good.Number
	req.kept = undone.Kept
	return req, nil
}

// rollbackTarget finds the last ready revision. It is of no use if it has what has just failed,
// or if the namespace was adopted since: then it is not what ran before.
func (r *reconcile) rollbackTarget(ctx context.Context, tx *store.Tx) (request, error) {
	good, err := tx.LastReadyUnlike(ctx, r.Env, r.Revision.Number)
	if err != nil {
		return request{}, err
	}
	since, err := tx.Revisions(ctx, r.Env, good.Number)
	if err != nil {
		return request{}, err
	}
	if slices.ContainsFunc(since, func(rev store.Revision) bool { return !rev.ReadyAt.IsZero() || rev.Cause == v1alpha1.CauseAdopt }) {
		return request{}, store.ErrNotFound
	}
	return readRequest(ctx, tx, r.Env, good.Number)
}
