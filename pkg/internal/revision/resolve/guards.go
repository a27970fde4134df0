package resolve

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Lenders finds an environment of one tenant by its name. It gives nil if there is none.
type Lenders func(name string) (*model.Environment, error)

// StoredLenders reads the documents that a tenant has stored.
func StoredLenders(ctx context.Context, tx *store.Tx, tenant string) Lenders {
	return func(name string) (*model.Environment, error) {
		stored, err := tx.Environment(ctx, tenant, name)
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return Environment(stored.Document)
	}
}

// Unwilling finds an environment that does not lend what e has on loan, also by way of a lender that borrows itself.
// What the stored document, was, has on loan already e may keep. It gives nil if the loan is allowed.
func (find Lenders) Unwilling(e, was *model.Environment, loan *model.Loan) (*model.Environment, error) {
	if loan == nil || e.BorrowsNoMoreThan(was) {
		return nil, nil
	}
	borrowed := slices.Collect(maps.Keys(loan.Components))
	// A cycle is refused later.
	seen := map[string]bool{}
	for e.Lender() != "" && !seen[e.Name] && len(borrowed) > 0 {
		seen[e.Name] = true
		lender, err := find(e.Lender())
		if err != nil || lender == nil || !lender.Lends() {
			return lender, err
		}
		e = lender
		borrowed = slices.DeleteFunc(borrowed, lender.Deploys)
	}
	return nil, nil
}

// RollbackRefusal says why env may not return to an earlier document with the given loan, and is empty if it may.
// A rollback must not bring back a right that env has given up, and that apply would now refuse.
func RollbackRefusal(ctx context.Context, tx *store.Tx, env store.Environment, document []byte, loan *model.Loan) (string, error) {
	present, err := Environment(env.Document)
	if err != nil {
		return "", err
	}
	earlier, err := Environment(document)
	if err != nil {
		return "", err
	}
	if earlier.UnconfinesClone(present) {
		return "it has access: cluster, and a clone stays in its own namespace; choose another revision, or clone again", nil
	}
	lender, err := StoredLenders(ctx, tx, env.Tenant).Unwilling(earlier, present, loan)
	if err != nil || lender == nil {
		return "", err
	}
	return "it borrows what the present document does not, and " + lender.NotLending(), nil
}
