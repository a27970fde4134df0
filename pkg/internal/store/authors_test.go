package store_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestAnUpgradeTakesAuthorsFromTheEventsThatAreLeft(t *testing.T) {
	t.Parallel()
	config, ctx := schemaAt(t, 20), t.Context()
	storetest.Exec(t, config, `INSERT INTO stacks VALUES ('default', 'shop', 2)`,
		`INSERT INTO stack_versions VALUES ('default', 'shop', 1, '{}', to_timestamp(20)), ('default', 'shop', 2, '{}', to_timestamp(30))`,
		`INSERT INTO deleted_histories VALUES ('default', 'dev', to_timestamp(50), '[]')`,
		// The first is a namesake's, and the last that of a later environment.
		`INSERT INTO events (id, at, actor, kind, tenant, name, action, detail) OVERRIDING SYSTEM VALUE VALUES
			(7, to_timestamp(10), 'ann', 'Stack', 'default', 'shop', 'create', 'version 1'),
			(8, to_timestamp(30), 'bob', 'Stack', 'default', 'shop', 'update', 'version 2'),
			(9, to_timestamp(40), 'cat', 'Environment', 'default', 'dev', 'delete', ''),
			(10, to_timestamp(60), 'dan', 'Environment', 'default', 'dev', 'delete', '')`)
	s := value(storetest.Prepare(t, config))

	at := func(second int64) time.Time { return time.Unix(second, 0).UTC() }
	must(t, s.View(ctx, func(tx *store.Tx) error {
		for version, want := range map[int]v1alpha1.Author{1: {At: at(20)}, 2: {Actor: "bob", At: at(30)}} {
			_, author, err := tx.AuthoredStack(ctx, "default", "shop", version)
			must(t, err)
			same(t, author, want)
		}
		deleter := value(tx.DeletedHistory(ctx, "default", "dev")).DeletedBy
		same(t, []any{deleter.Actor, deleter.At.UTC()}, []any{"cat", at(40)})
		same(t, value(tx.EventsPrunedUntil(ctx)), at(10).Add(-time.Microsecond))
		same(t, len(value(tx.Events(ctx, store.EventFilter{Tenant: "default", Limit: 10}))), 4)
		return nil
	}))
}
