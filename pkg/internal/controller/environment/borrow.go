package environment

import (
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// followLender requests a revision if what the environment borrows has changed, and reports whether it has.
// It does not wait for a verdict, because the lender's components are judged as they are now.
func (p *pass) followLender(ctx context.Context) (bool, error) {
	borrows := slices.ContainsFunc(p.plan.Nodes, func(n engine.Node) bool { return n.Identity == engine.IdentityAlias })
	if !borrows || p.env.Deleting() || !p.env.Gate(v1alpha1.CauseLender).Open() {
		return false, nil
	}
	var r request
	var changed bool
	err := p.store.View(ctx, func(tx *store.Tx) (err error) {
		// The loan alone is enough to see that nothing has changed.
		loan, err := tx.Loan(ctx, p.env, p.env.Latest)
		if err != nil || loan == nil {
			return err
		}
		offer, err := tx.Lendable(ctx, p.env.Tenant, loan.From)
		if _, changed = loan.Renewed(offer); err != nil || !changed {
			return err
		}
		if r, err = readPresent(ctx, tx, p.env); err != nil {
			return err
		}
		return r.renewLoan(ctx, tx, p.env.Tenant)
	})
	if errors.Is(err, store.ErrNotFound) || err == nil && !changed {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, p.commit(ctx, r.again(v1alpha1.CauseLender, actor), func(*store.Tx) error { return nil })
}

// renewLoan puts r on its lender's present terms. If it cannot be rendered on those, its failure will tell why.
func (r *request) renewLoan(ctx context.Context, tx *store.Tx, tenant string) error {
	if r.inputs.Loan == nil {
		return nil
	}
	offer, err := tx.Lendable(ctx, tenant, r.inputs.Loan.From)
	if err != nil {
		return err
	}
	renewed, _ := r.inputs.Loan.Renewed(offer)
	r.inputs.Loan, r.inputs.Lendable = &renewed, nil
	if resolved, _ := resolve.Model(r.Revision, r.inputs); resolved != nil {
		r.inputs.Lendable = &resolved.Lendable
	}
	return nil
}
