package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Backend is the database's process that serves the transaction.
func (t *Tx) Backend() uint32 { return t.tx.Conn().PgConn().PID() }

// SetColumn stores JSON in a column of e, byte for byte.
func (t *Tx) SetColumn(ctx context.Context, e Environment, column, stored string) error {
	return t.update(ctx, e, column+` = $2`, stored)
}

// Column reads a column of e as text.
func (t *Tx) Column(ctx context.Context, e Environment, column string) (string, error) {
	return one(ctx, t, pgx.RowTo[string], `SELECT `+column+`::text FROM environments WHERE uid = $1`, e.UID)
}
