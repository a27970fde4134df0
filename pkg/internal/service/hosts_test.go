package service_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestAClashNamesOnlyTheTenantsOwnEnvironments(t *testing.T) {
	f := setUp(t, "default", "pay")
	f.apply(shop(v1)+env("dev", "")+env("qa", ""), "dev:1+ qa:1+")
	f.apply(document("Stack", "shop, namespace: pay", `sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0}}}`)+env("hidden, namespace: pay", ""), "hidden:1+")
	change := func(tenant, name string, do func(*store.Tx, store.Environment) error) {
		f.must(f.store.Edit(t.Context(), func(tx *store.Tx) error {
			e, err := tx.Environment(t.Context(), tenant, name)
			f.must(err)
			return do(tx, e)
		}))
	}
	claim := func(tenant, name string, names ...string) {
		var status store.Status
		for _, host := range names {
			hosts.Status.Set(&status.Features, append(hosts.Status.Get(status.Features), hosts.Address{Host: host, URL: "https://" + host}))
		}
		change(tenant, name, func(tx *store.Tx, e store.Environment) error {
			return errors.Join(tx.SetStatus(t.Context(), e, status), tx.SetHosts(t.Context(), e, names))
		})
	}
	expect := func(warnings ...string) {
		t.Helper()
		if s := f.status(0); !slices.Equal(s.HostWarnings, warnings) {
			t.Errorf("got %q, want %q", s.HostWarnings, warnings)
		}
	}

	claim("default", "dev", "a.test", "b.test", "c.test")
	expect()
	claim("default", "qa", "a.test")
	claim("pay", "hidden", "b.test")
	expect("host a.test is also claimed by environment qa", "host b.test is also claimed by an environment of another tenant")

	list, err := f.Environments(t.Context(), "default")
	f.must(err)
	if qa := list[1]; !slices.Equal(qa.URLs, []string{"https://a.test"}) ||
		!slices.Equal(qa.HostWarnings, []string{"host a.test is also claimed by environment dev"}) {
		t.Errorf("got %+v", qa)
	}

	claim("default", "qa", "d.test")
	change("pay", "hidden", func(tx *store.Tx, e store.Environment) error { return tx.DeleteEnvironment(t.Context(), e) })
	expect()
}
