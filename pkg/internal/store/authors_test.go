package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestAnUpgradeTakesAuthorsFromTheEventsThatAreLeft(t *testing.T) {
	t.Parallel()
	config, ctx := schemaWithoutPlans(t), t.Context()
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
			_, author, err := tx.AuthoredStacks(ctx, "default", "shop")(version)
			must(t, err)
			same(t, author, want)
		}
		deleter := value(tx.DeletedHistory(ctx, "default", "dev")).DeletedBy
		same(t, []any{deleter.Actor, deleter.At.UTC()}, []any{"cat", at(40)})
		same(t, len(value(tx.Events(ctx, store.EventFilter{Tenant: "default", Limit: 10}))), 4)
		return nil
	}))
}

func TestAnUpgradeTellsPrunedEventsFromUnusedIDs(t *testing.T) {
	t.Parallel()
	// The only event has the ID 7, and the second 20.
	for stored, want := range map[int]time.Time{20: {}, 10: time.Unix(20, 0).UTC().Add(-time.Microsecond)} {
		config := schemaWithoutPlans(t)
		storetest.Exec(t, config, `INSERT INTO stacks VALUES ('default', 'shop', 1)`,
			fmt.Sprintf(`INSERT INTO stack_versions VALUES ('default', 'shop', 1, '{}', to_timestamp(%d))`, stored),
			`INSERT INTO events (id, at, actor, kind, tenant, name, action, detail) OVERRIDING SYSTEM VALUE
			VALUES (7, to_timestamp(20), 'ann', 'Stack', 'default', 'shop', 'create', 'version 1')`)
		must(t, value(storetest.Prepare(t, config)).View(t.Context(), func(tx *store.Tx) error {
			same(t, value(tx.EventsPrunedUntil(t.Context())), want)
			return nil
		}))
	}
}

func TestManyVersionsOfAStackTakeFewQueries(t *testing.T) {
	const versions = 250
	p, ctx := openPlanned(t), t.Context()
	must(t, p.store.Edit(ctx, func(tx *store.Tx) error {
		for i := range versions {
			value(tx.AddStackVersion(ctx, "default", "shop", fmt.Appendf(nil, `{"password": "made-up-%d"}`, i+1)))
		}
		before := value(tx.Scans(ctx, "stack_versions"))
		lookUp := tx.AuthoredStacks(ctx, "default", "shop")
		masker := value(tx.SecretsOfStack(ctx, value(tx.Stacks(ctx, "default"))[0])).Known.Masker()
		for version := versions; version > 0; version-- {
			document, _, err := lookUp(version)
			must(t, err)
			secret := fmt.Sprint("made-up-", version)
			same(t, []any{string(document), masker.Holds(secret)}, []any{`{"password": "` + secret + `"}`, true})
		}
		if scans := value(tx.Scans(ctx, "stack_versions")) - before; scans > 10 {
			t.Errorf("the versions were searched %d times", scans)
		}
		// The next builds on what is cached.
		value(tx.AddStackVersion(ctx, "default", "shop", []byte(`{"password": "other"}`)))
		masker = value(tx.SecretsOfStack(ctx, value(tx.Stacks(ctx, "default"))[0])).Known.Masker()
		same(t, masker.Holds("made-up-1") && masker.Holds("other"), true)
		return nil
	}))
}
