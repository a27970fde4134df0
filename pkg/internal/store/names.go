package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Names lists the documents of one kind that a tenant can see.
func (t *Tx) Names(ctx context.Context, kind, tenant string) ([]string, error) {
	switch kind {
	case v1alpha1.KindStack:
		return all(ctx, t, pgx.RowTo[string], `SELECT name FROM stacks WHERE tenant = $1 ORDER BY name`, tenant)
	case v1alpha1.KindEnvironment:
		return all(ctx, t, pgx.RowTo[string], `SELECT name FROM environments WHERE tenant = $1 ORDER BY name`, tenant)
	}
	return all(ctx, t, pgx.RowTo[string], `SELECT name FROM clusters ORDER BY name`)
}
