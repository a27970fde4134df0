package store

import (
	"context"
	"reflect"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Inventory reads every node of e that may exist outside.
func (t *Tx) Inventory(ctx context.Context, e Environment) (engine.Inventory, error) {
	return mapOf[engine.ID, engine.Entry](ctx, t, `SELECT node AS key, entry AS value FROM inventory WHERE environment = $1`, e.UID)
}

// Entry reads one node of an environment. The names may be any text.
func (t *Tx) Entry(ctx context.Context, tenant, environment string, id engine.ID) (engine.Entry, error) {
	return one(ctx, t, pgx.RowTo[engine.Entry], `SELECT entry FROM inventory JOIN environments ON uid = environment
		WHERE tenant = $1 AND name = $2 AND node = $3`, tenant, environment, id)
}

// SetInventory stores the difference between the stored inventory and the next.
func (t *Tx) SetInventory(ctx context.Context, e Environment, stored, next engine.Inventory) error {
	var batch pgx.Batch
	for id := range stored {
		if _, ok := next[id]; !ok {
			batch.Queue(`DELETE FROM inventory WHERE environment = $1 AND node = $2`, e.UID, id)
		}
	}
	for id, entry := range next {
		if !reflect.DeepEqual(entry, stored[id]) {
			batch.Queue(`INSERT INTO inventory VALUES ($1, $2, $3) ON CONFLICT (environment, node) DO UPDATE SET entry = $3`,
				e.UID, id, entry)
		}
	}
	if batch.Len() == 0 {
		return nil
	}
	return t.tx.SendBatch(ctx, &batch).Close()
}
