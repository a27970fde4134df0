package store_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestAFreezeThatWasStoredAloneEndsByAnySelector(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		ctx := t.Context()
		must(t, tx.SetColumn(ctx, env, "suspension", `{"by": "alice", "at": "2026-01-02T12:00:00Z"}`))
		env, err := tx.Environment(ctx, env.Tenant, env.Name)
		must(t, err)
		h, found := env.Holds.Meant("pipeline", "stage=prod")
		if !found || h.Number != 1 {
			t.Fatalf("a selector ends %+v of %+v", h, env.Holds)
		}

		_, err = tx.SetHolds(ctx, env, env.Holds.Without(h.Number))
		must(t, err)
		env, err = tx.Environment(ctx, env.Tenant, env.Name)
		must(t, err)
		if len(env.Holds) > 0 || env.LastHold != 1 {
			t.Errorf("the holds are %+v, and the last number is %d", env.Holds, env.LastHold)
		}
	})
}
