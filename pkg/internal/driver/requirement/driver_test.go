package requirement_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/requirement"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestARequirementFollowsTheOtherEnvironment(t *testing.T) {
	ctx, st := t.Context(), storetest.Open(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	plan, err := render.Environment(&model.Resolved{Name: "dev", Requires: []string{"certs"}})
	must(err)
	entry := engine.Entry{Node: plan.Nodes[len(plan.Nodes)-1]}

	woken := make(chan string, 1000)
	d := requirement.NewDriver(ctx, st, func(namespace string) { woken <- namespace })
	// expect takes an empty obstacle for a requirement that is met.
	expect := func(obstacle string) {
		t.Helper()
		observed, err := d.Observe(ctx, driver.Target{Tenant: "default", Namespace: "dev"}, []engine.Entry{entry}, nil)
		must(err)
		verdict, message := engine.Ready, ""
		if obstacle != "" {
			verdict = engine.Working
			message = "waiting for environment certs, which " + obstacle
		}
		if o := observed[entry.ID]; o.Status != verdict || o.Message != message {
			t.Fatalf("got %+v, want %s %q", o, verdict, message)
		}
	}
	change := func(do func(*store.Tx, store.Environment) error) {
		t.Helper()
		must(st.Edit(ctx, func(tx *store.Tx) error {
			env, err := tx.Environment(ctx, "default", "certs")
			must(err)
			return do(tx, env)
		}))
	}
	request := func(restores int) {
		change(func(tx *store.Tx, env store.Environment) error {
			r := store.Revision{Revision: v1alpha1.Revision{Restores: restores}}
			_, err := tx.Request(ctx, env, r, store.Inputs{Environment: []byte("{}"), Cluster: []byte("{}")})
			return err
		})
	}
	conclude := func(state engine.State, active bool) {
		change(func(tx *store.Tx, env store.Environment) error {
			must(tx.SetProcessed(ctx, env, env.Latest))
			if active {
				must(tx.Activate(ctx, env, env.Latest, engine.Plan{}, time.Now()))
			}
			return tx.SetState(ctx, env, env.Latest, state)
		})
	}
	ready, failed := engine.State{Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()}, engine.State{Phase: v1alpha1.PhaseFailed}

	expect("does not exist")
	must(st.Edit(ctx, func(tx *store.Tx) error {
		_, err := tx.AddStackVersion(ctx, "default", "s", []byte("{}"))
		must(err)
		_, err = tx.PutEnvironment(ctx, store.Environment{
			Tenant: "default", Name: "certs", Stack: "s", Cluster: "local", Namespace: "certs", Document: []byte("{}"),
		})
		return err
	}))
	request(0)
	expect("is Progressing")
	for len(woken) > 0 {
		<-woken
	}
	conclude(ready, true)
	if namespace := <-woken; namespace != "dev" {
		t.Fatalf("%s was woken", namespace)
	}
	expect("")

	request(0)
	conclude(failed, true)
	expect("is Failed")
	request(1)
	expect("is Progressing")
	conclude(ready, true)
	expect("")
	// A further rollback that cannot be rendered changes nothing.
	request(1)
	conclude(failed, false)
	expect("")

	change(func(tx *store.Tx, env store.Environment) error {
		return tx.SetStatus(ctx, env, store.Status{Report: engine.Report{Health: v1alpha1.HealthDegraded}})
	})
	expect("is Degraded")
	change(func(tx *store.Tx, env store.Environment) error {
		return tx.BeginDeletion(ctx, env, time.Now(), time.Now())
	})
	expect("is Deleting")
}
