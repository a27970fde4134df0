package store

import "context"

// Backend is the database's process that serves the transaction.
func (t *Tx) Backend() uint32 { return t.tx.Conn().PgConn().PID() }

// SetSuspension stores e's holds as the given JSON.
func (t *Tx) SetSuspension(ctx context.Context, e Environment, stored string) error {
	return t.update(ctx, e, false, `suspension = $2`, stored)
}
