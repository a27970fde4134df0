package store_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// withEnvironment runs f on an environment that has one requested revision.
func withEnvironment(t *testing.T, f func(*store.Tx, store.Environment)) {
	t.Helper()
	withEnvironmentIn(t, storetest.Open(t), f)
}

func withEnvironmentIn(t *testing.T, st *store.Store, f func(*store.Tx, store.Environment)) {
	t.Helper()
	must(t, st.Edit(t.Context(), func(tx *store.Tx) error {
		version, err := tx.AddStackVersion(t.Context(), "default", "shop", []byte(`{}`))
		must(t, err)
		env, err := tx.PutEnvironment(t.Context(), store.Environment{
			Tenant: "default", Name: "dev", Stack: "shop", Cluster: "local", Namespace: "dev", Document: []byte(`{}`),
		})
		must(t, err)
		request := store.Revision{Revision: v1alpha1.Revision{StackVersion: version, RequestedAt: time.Now(), Deadline: time.Now()}}
		env.Latest, err = tx.Request(t.Context(), env, request, store.Inputs{Environment: env.Document, Cluster: []byte(`{}`)})
		env.Requested = env.Latest
		must(t, err)
		f(tx, env)
		return nil
	}))
}

func TestAnInventoryReadsBackAsItWasWritten(t *testing.T) {
	spec := json.RawMessage(`{"z":1e3,"a":null,"big":12345678901234567890,"version":1.10}`)
	first := engine.Inventory{
		"A/a": {Node: engine.Node{ID: "A/a", Spec: spec, After: []engine.ID{"B/b"}}, Revision: 1, Pending: engine.Apply},
		"B/b": {Node: engine.Node{ID: "B/b", Spec: spec}, Refusal: &engine.Refusal{Message: "nul \x00"}},
	}
	second := engine.Inventory{"A/a": first["A/a"].Accepted("7/abc")}
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		var stored engine.Inventory
		for _, next := range []engine.Inventory{first, second, {}} {
			must(t, tx.SetInventory(t.Context(), env, stored, next))
			var err error
			stored, err = tx.Inventory(t.Context(), env)
			must(t, err)
			if diff := cmp.Diff(next, stored); diff != "" {
				t.Error(diff)
			}
		}
	})
}

func TestAnyMessageFromTheClusterCanBeStored(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		must(t, tx.SetState(t.Context(), env, 1, engine.State{Phase: v1alpha1.PhaseFailed, Message: "a\x00b\xffc"}))
		revision, err := tx.Revision(t.Context(), env, 1)
		must(t, err)
		if revision.Message != "a\uFFFDb\uFFFDc" || !revision.ReadyAt.IsZero() {
			t.Errorf("got %+v", revision)
		}
		if known, err := tx.HasRevision(t.Context(), env, "not a UUID\x00"); known || err != nil {
			t.Errorf("got %v, %v", known, err)
		}
	})
}
