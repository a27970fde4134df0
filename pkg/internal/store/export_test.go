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

// Span reads that of one revision.
func (t *Tx) Span(ctx context.Context, e Environment, number int) (Span, error) {
	return one(ctx, t, byName[Span], selectSpans+`AND number = $2`, e.UID, number)
}

// Scans counts the searches of a table that the transaction's connection has yet to report.
func (t *Tx) Scans(ctx context.Context, table string) (int, error) {
	return one(ctx, t, pgx.RowTo[int], `SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relid = $1::text::regclass`, table)
}
