package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// Lendable reads what an environment lends: that of the revision which runs, or is about to.
func (t *Tx) Lendable(ctx context.Context, tenant, name string) (model.Lendable, error) {
	return one(ctx, t, pgx.RowTo[model.Lendable], `
		SELECT offer FROM revisions JOIN environments ON uid = environment
		WHERE tenant = $1 AND name = $2 AND (number = active_revision OR number > resolved_revision) AND offer IS NOT NULL
		ORDER BY number DESC LIMIT 1`, tenant, name)
}

// Loan reads what a revision borrows. It is nil if that is nothing.
func (t *Tx) Loan(ctx context.Context, e Environment, number int) (*model.Loan, error) {
	return one(ctx, t, pgx.RowTo[*model.Loan], `SELECT loan FROM revisions WHERE environment = $1 AND number = $2`, e.UID, number)
}
