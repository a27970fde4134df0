package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/stackbridge/stackbridge/migrations"
	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func planNamed(name string) engine.Plan {
	return engine.Plan{Nodes: []engine.Node{{ID: engine.ID(name), Spec: json.RawMessage(`{"b":"\u0000é","a":1.10}`)}}}
}

// planned is a store whose tests give environments one failed revision after another.
type planned struct {
	*testing.T
	store  *store.Store
	config store.Config
}

func openPlanned(t *testing.T) planned {
	t.Parallel()
	s, config := storetest.OpenWithConfig(t)
	return planned{t, s, config}
}

// environment makes the tenant's environment dev, with a revision for each plan.
func (p planned) environment(tenant string, plans ...string) (env store.Environment) {
	must(p.T, p.store.Edit(p.Context(), func(tx *store.Tx) error {
		value(tx.AddStackVersion(p.Context(), tenant, "shop", []byte("{}")))
		env = value(tx.PutEnvironment(p.Context(), store.Environment{
			Tenant: tenant, Name: "dev", Stack: "shop", Cluster: "local", Namespace: tenant, Document: []byte("{}"),
		}))
		for _, plan := range plans {
			env = p.release(tx, env, plan)
		}
		return nil
	}))
	return env
}

func (p planned) release(tx *store.Tx, env store.Environment, plan string) store.Environment {
	r := store.Revision{Revision: v1alpha1.Revision{StackVersion: 1}}
	number := value(tx.Request(p.Context(), env, r, store.Inputs{Environment: []byte("{}"), Cluster: []byte("{}")}))
	must(p.T, tx.Activate(p.Context(), env, number, planNamed(plan), time.Now()))
	must(p.T, tx.SetState(p.Context(), env, number, engine.State{Phase: v1alpha1.PhaseFailed}))
	return reread(p.T, tx, env)
}

func (p planned) stores(want ...string) {
	p.Helper()
	got := storetest.Exec(p, p.config, `SELECT substring(plan::text FROM '"id":"(\w+)"') FROM plans ORDER BY 1`)
	same(p.T, fmt.Sprint(got), fmt.Sprint(want))
}

func (p planned) reads(env store.Environment, number int, plan string) {
	p.Helper()
	got, err := store.Read(p.Context(), p.store, func(tx *store.Tx) (engine.Plan, error) { return tx.Plan(p.Context(), env, number) })
	must(p.T, err)
	same(p.T, got, planNamed(plan))
}

func TestAPlanIsStoredOnceWhileARevisionHasIt(t *testing.T) {
	p, ctx := openPlanned(t), t.Context()
	env := p.environment("pay", "a", "b", "a", "unpinned")
	p.stores("a", "b", "unpinned")
	for _, plan := range []string{"a", "c"} {
		must(t, p.store.Write(ctx, func(tx *store.Tx) error { return tx.Pin(ctx, env, 4, []v1alpha1.Pin{}, planNamed(plan)) }))
		p.reads(env, 4, plan)
	}
	p.stores("a", "b", "c")

	same(t, value(p.store.PruneRevisions(ctx, env, store.Keep{Newest: 2}, 10)), 2)
	p.stores("a", "c")
	p.reads(env, 3, "a")
	must(t, p.store.Edit(ctx, func(tx *store.Tx) error {
		return tx.DeleteEnvironment(ctx, env)
	}))
	p.stores()
}

func TestPruningSparesAPlanThatIsBeingTakenUpAgain(t *testing.T) {
	p, ctx := openPlanned(t), t.Context()
	env := p.environment("pay", "a", "b")
	done := make(chan error, 1)
	// As the reconciler does, this takes no tenant's lock.
	must(t, p.store.Write(ctx, func(tx *store.Tx) error {
		must(t, tx.Pin(ctx, env, 2, []v1alpha1.Pin{}, planNamed("a")))
		go func() {
			_, err := p.store.PruneRevisions(ctx, env, store.Keep{Newest: 1}, 10)
			done <- err
		}()
		waiters := fmt.Sprintf(`SELECT pid::text FROM pg_locks WHERE NOT granted AND %d = ANY (pg_blocking_pids(pid))`, tx.Backend())
		for waiting := false; !waiting && len(done) == 0; {
			waiting = len(storetest.Exec(t, p.config, waiters)) > 0
		}
		return nil
	}))
	must(t, <-done)
	p.stores("a")
	p.reads(env, 2, "a")
}

func TestTenantsShareNoPlan(t *testing.T) {
	p, ctx := openPlanned(t), t.Context()
	pay, web := p.environment("pay"), p.environment("web")
	must(t, p.store.EditTenant(ctx, "pay", func(first *store.Tx) error {
		p.release(first, pay, "a")
		// It would wait for good if both wrote one row.
		return p.store.EditTenant(ctx, "web", func(second *store.Tx) error {
			p.release(second, web, "a")
			return nil
		})
	}))
	p.stores("a", "a")
}

// schemaWithoutPlans gives a schema that has had the migrations before that of the table plans.
func schemaWithoutPlans(t *testing.T) (config store.Config) {
	const version = 20
	config.URL, config.Schema = storetest.Database(t)
	storetest.Exec(t, config, `CREATE SCHEMA `+config.Schema)
	db := stdlib.OpenDB(*value(pgx.ParseConfig(config.URL + "&search_path=" + config.Schema)))
	defer func() { must(t, db.Close()) }()
	value(value(goose.NewProvider(goose.DialectPostgres, db, migrations.FS, goose.WithTableName("migrations"))).UpTo(t.Context(), version))
	return config
}

func TestStoredRevisionsKeepTheirPlansAndGetTheirTimes(t *testing.T) {
	t.Parallel()
	const a, b = `{"nodes": [{"id": "a", "spec": {"b":"\u0000é","a":1.10}}]}`, `{"nodes":[{"id":"a","spec":{"b":"\u0000é","a":1.10}}]}`
	config, ctx := schemaWithoutPlans(t), t.Context()
	// Revision 2 is pruned, 4 was rejected, and 5 was requested before 3 had its verdict.
	storetest.Exec(t, config, `INSERT INTO stacks VALUES ('default', 'shop', 1)`,
		`INSERT INTO environments (tenant, name, stack, cluster, namespace, document, last_revision, active_revision)
		VALUES ('default', 'dev', 'shop', 'local', 'dev', '{}', 6, 6)`, `
		INSERT INTO revisions (environment, number, plan, requested_at, finished_at, document, stack_version, cluster_document, digest,
			cause, requested_by, deadline, on_failure, updates, restores, sparing, protected, allow_replace, releases, pins)
		SELECT uid, number, plan::json, to_timestamp(requested), to_timestamp(finished), '"\u0000"', 1, '{}', '',
			'', '', now(), '', '', 0, false, false, false, '{}', '[{"resolved":"\u0000"}]'
		FROM environments, (VALUES (1, '`+a+`', 10, 15), (3, '`+a+`', 30, 52), (4, NULL, 40, 41), (5, '`+b+`', 50, 55),
			(6, '`+a+`', 60, NULL)) AS _(number, plan, requested, finished)`)
	s := value(storetest.Prepare(t, config))

	same(t, storetest.Exec(t, config, `SELECT count(*)::text FROM plans`), []string{"2"})
	same(t, storetest.Exec(t, config, `
		SELECT plan::text FROM revisions JOIN plans ON plans.digest = plan_digest ORDER BY number`), []string{a, a, b, a})
	at := func(second int64) time.Time { return time.Unix(second, 0).UTC() }
	must(t, s.View(ctx, func(tx *store.Tx) error {
		env := value(tx.Environment(ctx, "default", "dev"))
		for _, want := range []store.Span{
			{Number: 1, ActivatedAt: at(10), ReplacedAt: at(15)}, {Number: 3, ActivatedAt: at(30), ReplacedAt: at(52)}, {Number: 4},
			{Number: 5, ActivatedAt: at(52), ReplacedAt: at(60)}, {Number: 6, ActivatedAt: at(60)},
		} {
			same(t, value(tx.Span(ctx, env, want.Number)), want)
		}
		same(t, value(tx.Plan(ctx, env, 5)), planNamed("a"))
		if _, err := tx.Plan(ctx, env, 4); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("the plan of a rejected revision gives %v", err)
		}
		return nil
	}))
}
