package service_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	confining   = "prometheus: {url: 'https://prometheus.example.com'}"
	unconfining = "prometheus: {url: 'https://prometheus.example.com', unconfinedTenants: [default]}"
	upCheck     = ", up: {check: {metric: {query: 'sum(up)', min: 1}}}"
)

func localWith(spec string) string { return document("Cluster", "local", "tenants: [default], "+spec) }

func measured(query string) string {
	return document("Stack", "shop", "components: {up: {check: {metric: {query: '"+query+"', min: 1}}}}")
}

func (f fixture) refusesToRevoke(cluster string) {
	f.Helper()
	_, err := f.try(cluster, false)
	if err == nil {
		f.Fatalf("it takes %s", cluster)
	}
	f.contains(err.Error(), "environment dev of tenant default needs a right that this takes away")
}

func TestPrometheusMakesNoRevisionWithoutAMetricCheck(t *testing.T) {
	f := setStage(t, localWith(""), shop(v1), env("dev", ""))
	f.apply(localWith(unconfining), "")
	f.apply(localWith(""), "")
}

func TestNoRevisionHoldsARightToPrometheus(t *testing.T) {
	f := setStage(t, localWith(unconfining), measured("sum(up)"), env("dev", ""))
	f.apply(localWith(confining), "")
	f.same(f.runs("dev").Components[0].Check.Metric.Query, "sum(up)")
	f.refusesToRevoke(localWith(""))
}

func TestATenantStaysUnconfinedWhileItAsksForAnotherNamespace(t *testing.T) {
	f := setStage(t, localWith(unconfining), measured(`sum(up{namespace="ingress"})`), env("dev", ""))
	f.refusesToRevoke(localWith(confining))
	f.apply(localWith(confining)+measured("sum(up)"), "dev:2+")
}

func TestARolloutIsUndoneWithoutPrometheus(t *testing.T) {
	f := setStage(t, localWith(confining), promotable(taggedAPI+upCheck), silo("s1", "stackVersion: 1"))
	f.ready("s1")
	f.put(promotable(taggedAPI))
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2}))
	f.advance("Running: Releasing")
	f.ready("s1")
	f.put(localWith(""))

	f.ok(f.undo())
	f.advance("Running: Releasing")
	f.same(f.runs("s1").Components[1].Name, "up")
}

// failCheck stores the engine's verdict on the newest revision, in a cluster where all but a check is ready at once.
func (f stage) failCheck(name string) {
	f.with(name, func(tx *store.Tx, e store.Environment, r store.Revision, resolved *model.Resolved) {
		plan, err := render.Pinned(resolved, r.Pins, nil)
		f.must(err)
		in := engine.Input{
			Revision: engine.Revision{Number: r.Number, Plan: plan, Deadline: time.Now().Add(time.Hour)}, Now: time.Now(),
			State: engine.State{Phase: v1alpha1.PhaseProgressing}, Observed: engine.Observations{},
		}
		for range 2 * len(plan.Nodes) {
			decision := engine.Decide(in)
			in.State = decision.State
			in.Inventory = decision.Inventory
			for _, w := range decision.Writes {
				in.Inventory[w.ID] = w.Accepted("written")
				o := engine.Observation{Receipt: "written", Digest: w.Digest, Fresh: true, Presence: engine.Intact, Status: engine.Ready}
				if w.Kind == nodekind.Check {
					o.Status = engine.Stalled
				}
				in.Observed[w.ID] = o
			}
		}
		f.contains(in.State.Message, "up failed")
		f.must(tx.Activate(f.Context(), e, r.Number, plan, time.Now()))
		f.must(tx.SetState(f.Context(), e, r.Number, in.State))
	})
}

func TestAFailedCheckHaltsARollout(t *testing.T) {
	f := setStage(t, localWith(confining), promotable(taggedAPI), silo("s1", "stackVersion: 1"), silo("s2", "stackVersion: 1"))
	f.ready("s1", "s2")
	f.put(promotable(taggedAPI + upCheck))
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2, Waves: "1,100%"}))
	f.advance("Running: Releasing Pending")
	f.failCheck("s1")
	f.advance("Halted: Failed Pending")
}
