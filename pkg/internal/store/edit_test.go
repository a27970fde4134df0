package store_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// servers are two on one schema, where tenants a and b each have an environment with the Helm release TENANT/api.
type servers struct {
	*testing.T
	url          string
	first, other *store.Store
	envs         map[string]store.Environment
}

func twoServers(t *testing.T) servers {
	t.Parallel()
	url, schema := storetest.Database(t)
	first, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)
	other, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)
	s := servers{t, url, first, other, map[string]store.Environment{}}
	for _, tenant := range []string{"a", "b"} {
		must(t, first.Edit(t.Context(), func(tx *store.Tx) error {
			_, err := tx.AddStackVersion(t.Context(), tenant, "shop", []byte(`{}`))
			must(t, err)
			s.envs[tenant], err = s.create(tx, tenant, tenant)
			must(t, err)
			return s.request(tx, tenant, tenant+"/api")
		}))
		env := s.envs[tenant]
		env.Latest = 1
		s.envs[tenant] = env
	}
	return s
}

func (s servers) create(tx *store.Tx, tenant, namespace string) (store.Environment, error) {
	return tx.PutEnvironment(s.Context(), store.Environment{
		Tenant: tenant, Name: namespace, Stack: "shop", Cluster: "local", Namespace: namespace, Document: []byte(`{}`),
	})
}

// errTaken stands for a refusal of a claim.
var errTaken = errors.New("taken")

func (s servers) request(tx *store.Tx, tenant string, releases ...string) error {
	if rivals, err := tx.ReleaseConflicts(s.Context(), s.envs[tenant], releases); err != nil {
		return err
	} else if len(rivals) > 0 {
		return errTaken
	}
	r := store.Revision{Revision: v1alpha1.Revision{StackVersion: 1, RequestedAt: time.Now(), Deadline: time.Now()}}
	_, err := tx.Request(s.Context(), s.envs[tenant], r, store.Inputs{Environment: []byte(`{}`), Cluster: []byte(`{}`), Releases: releases})
	return err
}

// race starts the second edit on the other server while the first is open. It reports whether that had to wait, and its error.
func (s servers) race(
	firstTenant string, first func(*store.Tx) error, secondTenant string, second func(*store.Tx) error,
) (waited bool, err error) {
	conn, err := pgx.Connect(s.Context(), s.url)
	must(s.T, err)
	defer conn.Close(context.Background())
	done := make(chan error, 1)
	must(s.T, s.first.EditTenant(s.Context(), firstTenant, func(tx *store.Tx) error {
		must(s.T, first(tx))
		holder := tx.Backend()
		go func() { done <- s.other.EditTenant(s.Context(), secondTenant, second) }()
		for !waited && len(done) == 0 {
			must(s.T, conn.QueryRow(s.Context(),
				`SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND $1 = ANY (pg_blocking_pids(pid)))`, holder).Scan(&waited))
		}
		return nil
	}))
	return waited, <-done
}

func TestAnEditWaitsOnlyForThoseThatItCouldMeet(t *testing.T) {
	s, nothing := twoServers(t), func(*store.Tx) error { return nil }
	for _, c := range []struct {
		first, second string
		waits         bool
	}{{"a", "b", false}, {"a", "a", true}, {"a", "*", true}, {"*", "a", true}, {"", "a", true}, {"*", "*", true}} {
		if waited, err := s.race(c.first, nothing, c.second, nothing); waited != c.waits || err != nil {
			t.Errorf("%q beside %q: waited is %t, with error %v", c.second, c.first, waited, err)
		}
	}
}

func TestAChangeToItsOwnReleasesWaitsForNoOtherTenant(t *testing.T) {
	s := twoServers(t)
	waited, err := s.race("a", func(tx *store.Tx) error { return s.request(tx, "a", "a/api", "a/new") },
		"b", func(tx *store.Tx) error { return s.request(tx, "b", "b/api") })
	if waited || err != nil {
		t.Errorf("waited is %t, with error %v", waited, err)
	}
}

func TestTwoTenantsCannotClaimOneThingAtOnce(t *testing.T) {
	s := twoServers(t)
	for name, claim := range map[string]func(tenant string) func(*store.Tx) error{
		"a release": func(tenant string) func(*store.Tx) error {
			return func(tx *store.Tx) error { return s.request(tx, tenant, "shared/api") }
		},
		"a namespace": func(tenant string) func(*store.Tx) error {
			return func(tx *store.Tx) error {
				if _, err := tx.NamespaceOwner(t.Context(), "local", "shared"); err == nil {
					return errTaken
				}
				_, err := s.create(tx, tenant, "shared")
				return err
			}
		},
	} {
		if _, err := s.race("a", claim("a"), "b", claim("b")); !errors.Is(err, errTaken) {
			t.Errorf("the second claim to %s ends with %v", name, err)
		}
	}
}

func TestTheControllerDoesNotWaitOutALongEdit(t *testing.T) {
	s := twoServers(t)
	lease, err := s.other.Acquire(t.Context(), "local", "other", time.Hour)
	must(t, err)
	must(t, s.first.EditTenant(t.Context(), "a", func(tx *store.Tx) error {
		must(t, s.request(tx, "a", "a/api"))
		err := lease.Do(t.Context(), func(tx *store.Tx) error { return tx.SetProcessed(t.Context(), s.envs["a"], 1) })
		if !errors.Is(err, store.ErrBusy) {
			t.Errorf("a write ends with %v", err)
		}
		if err := lease.TryEditTenant(t.Context(), "a", func(*store.Tx) error { return nil }); !errors.Is(err, store.ErrBusy) {
			t.Errorf("an edit ends with %v", err)
		}
		return nil
	}))
	must(t, lease.TryEditTenant(t.Context(), "a", func(*store.Tx) error { return nil }))
}
