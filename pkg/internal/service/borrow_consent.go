package service

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
)

// checkLending refuses a loan from an environment that does not lend, unless the stored document, was, has it already.
func (a *application) checkLending(ctx context.Context, was *model.Environment, in *inputs) error {
	lender, err := resolve.StoredLenders(ctx, a.tx, in.env.Tenant).Unwilling(in.env, was, in.loan)
	if lender != nil {
		a.refuse(&in.env.Document, "spec.borrow.from", "%s", lender.NotLending())
	}
	return err
}
