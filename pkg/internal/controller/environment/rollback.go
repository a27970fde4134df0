package environment

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// rollbackFor returns the request that undoes a failure, or nil if none is wanted or there is nothing that it may return to.
func (p *pass) rollbackFor(ctx context.Context, decision engine.Decision) (r *request, err error) {
	// A rollback that fails is not followed by another.
	if !decision.AtFault || p.revision.OnFailure != v1alpha1.OnFailureRollback || p.revision.Restores != 0 {
		return nil, nil
	}
	err = p.store.View(ctx, func(tx *store.Tx) error {
		good, err := p.wayBack(ctx, tx)
		if err != nil {
			return err
		}
		failed, err := readRequest(ctx, tx, p.env, p.revision.Number)
		if err != nil {
			return err
		}
		r = request{Revision: good}.again(v1alpha1.CauseRollback, actor)
		r.Restores, r.Sparing, r.OnFailure = cmp.Or(good.Restores, good.Number), true, v1alpha1.OnFailureHold
		r.inputs, err = tx.Inputs(ctx, p.env, good.Number)
		// The Cluster is not the tenant's to undo, and the lender not the borrower's.
		if r.inputs.Cluster = failed.inputs.Cluster; err == nil {
			err = r.renewLoan(ctx, tx, p.env.Tenant)
		}
		if err != nil {
			return err
		}
		refusal, err := resolve.RollbackRefusal(ctx, tx, p.env, r.inputs.Environment, r.inputs.Loan)
		if refusal != "" || err != nil {
			r = nil
			return err
		}
		undo, err := resolve.Undo(ctx, tx, p.env, good.Number)
		if err != nil {
			return err
		}
		outcome := undo.Blame(p.failure(ctx, failed, decision))
		if len(outcome.Kept) > 0 {
			if r, err = p.inPart(ctx, tx, failed, outcome.Rest); err != nil {
				return err
			}
		}
		r.aside, r.undoes, r.kept = aside.By(p.env.Latest+1, outcome.Fields), good.Number, outcome.Kept
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return r, err
}

// wayBack finds the last ready revision. It is of no use if it has what has just failed,
// or if the namespace was adopted since: then it is not what ran before.
func (p *pass) wayBack(ctx context.Context, tx *store.Tx) (store.Revision, error) {
	good, err := tx.LastReadyUnlike(ctx, p.env, p.revision.Number)
	if err != nil {
		return good, err
	}
	since, err := tx.Revisions(ctx, p.env, good.Number)
	if slices.ContainsFunc(since, func(r store.Revision) bool { return !r.ReadyAt.IsZero() || r.Cause == v1alpha1.CauseAdopt }) {
		err = store.ErrNotFound
	}
	return good, err
}

// keepCause stores what is wrong with an unfinished revision that is about to be rolled back, which removes the evidence.
func (p *pass) keepCause(ctx context.Context, c *connection) error {
	if c == nil || p.state.Phase != v1alpha1.PhaseProgressing || p.revision.UndoneBy != p.env.Processed+1 {
		return nil
	}
	findings := slices.DeleteFunc(p.findings(ctx, c.objects.Live, verdictPatience), func(d v1alpha1.Diagnosis) bool {
		return d.Reason == v1alpha1.ReasonPending
	})
	return p.lease.Do(ctx, func(tx *store.Tx) error { return tx.SetFindings(ctx, p.env, p.revision.Number, findings) })
}
