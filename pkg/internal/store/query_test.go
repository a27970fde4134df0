package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

var oddTexts = []string{"a\x00b", "\xff\xfe", "\xed\xa0\x80", `\u0000`, `\\u0000\`, "\\\x00", `\ud800`, "\u2028<😀>"}

func TestAnyTextCanBeLookedUp(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		for _, text := range oddTexts {
			if _, err := tx.Environment(t.Context(), text, text); !errors.Is(err, store.ErrNotFound) {
				t.Fatalf("%q gives %v", text, err)
			}
			_, err := tx.EnvironmentsOfTenants(t.Context(), []string{text})
			must(t, err)
			must(t, tx.SetCommit(t.Context(), env, 1, text))
			must(t, tx.SetManager(t.Context(), v1alpha1.KindEnvironment, "default", "dev", v1alpha1.Manager(text)))
		}
	})
}

func TestNoStoredTextFailsAQueryOverAllEnvironments(t *testing.T) {
	ctx, st := t.Context(), storetest.Open(t)
	lease, err := st.Acquire(ctx, "local", "test", time.Hour)
	must(t, err)
	must(t, lease.Report(ctx, store.Connectivity{Reachable: true}))
	withEnvironmentIn(t, st, func(tx *store.Tx, env store.Environment) {
		must(t, tx.SetProcessed(ctx, env, 1))
		must(t, tx.TouchSecrets(ctx, env))
		must(t, tx.SetExpiry(ctx, env, time.Minute, time.Second))
		env, err = tx.Environment(ctx, env.Tenant, env.Name)
		must(t, err)
		for _, text := range oddTexts {
			must(t, tx.SetStatus(ctx, env, store.Status{Conflict: text, SecretsSynced: env.SecretsChanged, Report: engine.Report{
				Health: v1alpha1.HealthDegraded, Components: []v1alpha1.ComponentStatus{{Message: text}},
			}}))
			tenancies, err := tx.Tenancies(ctx, "local")
			must(t, err)
			tallies, err := tx.EnvironmentCounts(ctx, []string{"local"})
			must(t, err)
			if tenancies[0].Waiting || tallies[0].Health != v1alpha1.HealthDegraded || tallies[0].NeedingAdoption != 1 {
				t.Errorf("%q gives %+v and %+v", text, tenancies, tallies)
			}

			_, err = tx.SetHolds(ctx, env, gate.Holds{{By: text, Reason: text}})
			must(t, err)
			_, err = tx.ExpirySteps(ctx, time.Hour)
			must(t, err)
			_, err = tx.SetHolds(ctx, env, nil)
			must(t, err)

			must(t, tx.Pin(ctx, env, 1, []v1alpha1.Pin{{Resolved: text}}, engine.Plan{}))
			must(t, tx.SetState(ctx, env, 1, engine.State{Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()}))
			if _, err := tx.LastReadyUnlike(ctx, env, 2); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("%q in a pin gives %v", text, err)
			}
		}
	})
}

func TestAnyTextCanBeANamedArgument(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		for _, text := range oddTexts {
			must(t, tx.Record(t.Context(), env.Event(text, "set", text)))
			must(t, tx.SetObjects(t.Context(), env, []v1alpha1.Object{{Kind: "Service", Name: text}}))
			events, err := tx.Events(t.Context(), store.EventFilter{Tenant: env.Tenant, Actor: text, Limit: 1})
			if err != nil || len(events) != 1 {
				t.Fatalf("%q gives %v and %v", text, events, err)
			}
		}
	})
}
