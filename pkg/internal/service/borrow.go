package service

import (
	"context"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// loan is what e would borrow now. It is nil if e borrows nothing. A lender that is missing is a problem of e.
func (r *reviser) loan(ctx context.Context, e *model.Environment) (*model.Loan, error) {
	if e.Lender() == "" {
		return nil, nil
	}
	lender, err := r.tx.Environment(ctx, e.Tenant, e.Lender())
	if errors.Is(err, store.ErrNotFound) {
		message, err := missingUse(ctx, r.tx, e.Tenant, e.Lender())
		if err != nil {
			return nil, err
		}
		return nil, model.Problems{e.Problem("spec.borrow.from", "%s", message)}
	} else if err != nil {
		return nil, err
	}
	offer, err := r.lendable(ctx, lender)
	if errors.Is(err, store.ErrNotFound) {
		return nil, model.Problems{e.Problem("spec.borrow.from", "%s cannot be rendered, so it has nothing to lend; correct it first", lender.Name)}
	}
	return e.Loan(offer), err
}

// lendable is that of the lender's documents, where this transaction may yet give it a revision of those. So the
// order in which one change reaches lender and borrower does not matter. The controller follows later changes.
func (r *reviser) lendable(ctx context.Context, lender store.Environment) (model.Lendable, error) {
	// A cycle is refused later.
	if !lender.Suspended() && !r.lending[lender.UID] {
		r.lending[lender.UID] = true
		defer delete(r.lending, lender.UID)
		if in, err := r.Inputs(ctx, lender); err == nil && in.changed() {
			if rendered, err := in.Render(); err == nil {
				return rendered.Model.Lendable, nil
			}
		}
	}
	return r.tx.Lendable(ctx, lender.Tenant, lender.Name)
}
