package store_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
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
		env.Last, err = tx.Request(t.Context(), env, request, store.Inputs{Environment: env.Document, Cluster: []byte(`{}`)})
		env.Requested = env.Last
		must(t, err)
		f(tx, env)
		return nil
	}))
}

func TestAnInventoryReadsBackAsItWasWritten(t *testing.T) {
	spec := json.RawMessage(`{"z":1e3,"a":null,"big":12345678901234567890,"version":1.10}`)
	first := rollout.Inventory{
		"A/a": {Node: rollout.Node{ID: "A/a", Spec: spec, After: []rollout.ID{"B/b"}}, Revision: 1, Due: rollout.Apply},
		"B/b": {Node: rollout.Node{ID: "B/b", Spec: spec}, Refusal: &rollout.Refusal{Message: "nul \x00"}},
	}
	second := rollout.Inventory{"A/a": first["A/a"].Accepted("7/abc")}
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		var stored rollout.Inventory
		for _, next := range []rollout.Inventory{first, second, {}} {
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
		must(t, tx.SetState(t.Context(), env, 1, rollout.State{Phase: v1alpha1.PhaseFailed, Message: "a\x00b\xffc"}))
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
