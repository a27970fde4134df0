package service

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/revision"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
)

// checkLending refuses a loan from an environment that does not lend, unless the stored document, was, has it already.
func (a *applier) checkLending(ctx context.Context, was *model.Environment, in revision.Inputs) error {
	lender, err := resolve.StoredLenders(ctx, a.tx, in.Env.Tenant).Unwilling(in.Env, was, in.Loan)
	if lender != nil {
		a.refuse(&in.Env.Document, "spec.borrow.from", "%s", lender.NotLending())
	}
	return err
}
