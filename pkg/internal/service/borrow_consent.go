package service

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/model"
	"github.com/stackbridge/stackbridge/pkg/internal/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// checkLending refuses a loan from an environment that does not lend, also by way of a lender that borrows itself.
// What the stored document, was, has on loan already it may keep.
func (a *application) checkLending(ctx context.Context, was *model.Environment, in *inputs) error {
	if in.loan == nil || in.env.BorrowsNoMoreThan(was) {
		return nil
	}
	borrowed := slices.Collect(maps.Keys(in.loan.Components))
	// A cycle is refused later.
	seen := map[string]bool{}
	for borrower := in.env; borrower.Lender() != "" && !seen[borrower.Name] && len(borrowed) > 0; {
		seen[borrower.Name] = true
		stored, err := a.tx.Environment(ctx, borrower.Tenant, borrower.Lender())
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if borrower, err = resolve.Environment(stored.Document); err != nil {
			return err
		}
		if !borrower.Lends() {
			a.refuse(&in.env.Document, "spec.borrow.from", "%s", borrower.NotLending())
			return nil
		}
		borrowed = slices.DeleteFunc(borrowed, borrower.Deploys)
	}
	return nil
}
