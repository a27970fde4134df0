package environment

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// followLender requests a revision if what the environment borrows has changed.
// It does not wait for a verdict, because the lender's components are judged as they are now.
func (r *reconcile) followLender(ctx context.Context) (outcome, error) {
	borrows := slices.ContainsFunc(r.Plan.Nodes, func(n engine.Node) bool { return n.Identity == engine.IdentityAlias })
	if !borrows || r.Env.Deleting() || !r.mayRequest(v1alpha1.CauseLender) {
		return proceed, nil
	}
	req, err := store.Read(ctx, r.Store, func(tx *store.Tx) (*request, error) {
		// The loan alone is enough to see that nothing has changed.
		loan, err := tx.Loan(ctx, r.Env, r.Env.Latest)
		if err != nil || loan == nil {
			return nil, err
		}
		lendable, err := tx.Lendable(ctx, r.Env.Tenant, loan.From)
		if _, changed := loan.Renewed(lendable); err != nil || !changed {
			return nil, err
		}
		base, err := readBase(ctx, tx, r.Env)
		if err != nil {
			return nil, err
		}
		renewed := base.again(v1alpha1.CauseLender, actor)
		if renewed.Authors, err = authorsIn(ctx, tx, r.Env.Tenant, loan.From); err != nil {
			return nil, err
		}
		return renewed, renewed.renewLoan(ctx, tx, r.Env.Tenant)
	})
	if errors.Is(err, store.ErrNotFound) {
		return proceed, nil
	} else if err != nil || req == nil {
		return proceed, err
	}
	return startingOver(change{request: req}), nil
}

// authorsIn names those of what a lender runs, whose change it stays in the borrower.
func authorsIn(ctx context.Context, tx *store.Tx, tenant, name string) (gate.Authors, error) {
	lender, err := tx.Environment(ctx, tenant, name)
	if err != nil {
		return nil, err
	}
	running, err := tx.Revision(ctx, lender, cmp.Or(lender.Running(), lender.Latest))
	return running.Authors, err
}

// renewLoan puts req on its lender's present terms. If it cannot be rendered on those, its failure will tell why.
func (req *request) renewLoan(ctx context.Context, tx *store.Tx, tenant string) error {
	if req.inputs.Loan == nil {
		return nil
	}
	lendable, err := tx.Lendable(ctx, tenant, req.inputs.Loan.From)
	if err != nil {
		return err
	}
	renewed, _ := req.inputs.Loan.Renewed(lendable)
	req.inputs.Loan = &renewed
	req.inputs.Lendable = nil
	if resolved, _ := resolve.Model(req.Revision, req.inputs); resolved != nil {
		req.inputs.Lendable = &resolved.Lendable
	}
	return nil
}
