package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// rowsOf gives the table of a kind, and the condition for the rows that tenant $1 can see.
func rowsOf(kind string) (table, where string) {
	switch kind {
	case v1alpha1.KindStack:
		return "stacks", " WHERE tenant = $1"
	case v1alpha1.KindEnvironment:
		return "environments", " WHERE tenant = $1"
	}
	return "clusters", " WHERE $1::text IS NOT NULL"
}

// Names lists the documents of one kind that a tenant can see.
func (t *Tx) Names(ctx context.Context, kind, tenant string) ([]string, error) {
	table, where := rowsOf(kind)
	return all(ctx, t, pgx.RowTo[string], `SELECT name FROM `+table+where+` ORDER BY name`, tenant)
}

// Manager reads a document's manager. One that does not exist has none.
func (t *Tx) Manager(ctx context.Context, kind, tenant, name string) (v1alpha1.Manager, error) {
	table, where := rowsOf(kind)
	return one(ctx, t, pgx.RowTo[v1alpha1.Manager], `SELECT coalesce(max(manager), '') FROM `+table+where+` AND name = $2`, tenant, name)
}

// SetManager replaces a document's manager. That is rare, so all listeners hear of it.
func (t *Tx) SetManager(ctx context.Context, kind, tenant, name string, manager v1alpha1.Manager) error {
	table, where := rowsOf(kind)
	was, err := t.Manager(ctx, kind, tenant, name)
	if err != nil || was == manager {
		return err
	}
	if err := t.exec(ctx, `UPDATE `+table+` SET manager = $3`+where+` AND name = $2`, tenant, name, manager); err != nil || was == "" {
		return err
	}
	return t.notify(ctx, Change{})
}
