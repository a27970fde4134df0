package environment

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// A way makes a revision of prod.
type way struct {
	name  string
	cause v1alpha1.Cause
	// spec is what prod needs for it, and prepare what has happened before the gate is shut.
	spec    string
	prepare func(*guarded)
	change  func(*guarded) error
}

func stageNew(g *guarded) {
	g.must(g.trySet(g.as("ann"), "staging", "b", "2"))
	g.run()
}

func second[T any](_ T, err error) error { return err }

var ways = []way{
	{name: "apply", cause: v1alpha1.CauseEnvironment, change: func(g *guarded) error {
		return g.put("ann", environmentOf("prod", `parameters: {a: "2"}, `+g.spec))
	}},
	{name: "apply that also removes the gate", cause: v1alpha1.CauseEnvironment, change: func(g *guarded) error {
		return g.put("ann", environmentOf("prod", `parameters: {a: "2"}`))
	}},
	{name: "custom resource", cause: v1alpha1.CauseEnvironment, change: func(g *guarded) error {
		file := model.File{Data: []byte(environmentOf("prod", `parameters: {a: "2"}, `+g.spec))}
		resources := g.svc.AsKubernetes(access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants), g.Lease)
		return second(resources.Apply(g.Context(), service.ApplyRequest{Files: []model.File{file}, ForceManager: true}))
	}},
	{name: "Stack", cause: v1alpha1.CauseStack, change: func(g *guarded) error { return g.put("ann", fmt.Sprintf(bank, "1.0.1")) }},
	{name: "Cluster", cause: v1alpha1.CauseCluster, change: func(g *guarded) error { return g.put("ann", localCluster("two")) }},
	{name: "set", cause: v1alpha1.CauseSet, change: func(g *guarded) error { return g.trySet(g.as("ann"), "prod", "a", "2") }},
	{name: "unset", cause: v1alpha1.CauseUnset, prepare: func(g *guarded) { g.set("ann", "a", "2") }, change: func(g *guarded) error {
		return second(g.as("ann").Unset(g.Context(), "default", "prod", v1alpha1.UnsetRequest{All: true}))
	}},
	{name: "promote", cause: v1alpha1.CausePromote, prepare: stageNew, change: func(g *guarded) error {
		return second(g.as("ann").Promote(g.Context(), "default", "prod", v1alpha1.PromoteRequest{From: "staging"}))
	}},
	{name: "rollout", cause: v1alpha1.CauseRollout, prepare: stageNew, change: func(g *guarded) error { return g.startRollout() }},
	{name: "moved reference", cause: v1alpha1.CauseUpdate, change: func(g *guarded) error {
		g.driver.head = "1.1.0"
		return nil
	}},
	// A config server's new answer is a moved reference too, and its hook asks for a refresh.
	{name: "refresh", cause: v1alpha1.CauseRefresh, spec: "updates: manual", change: func(g *guarded) error {
		g.driver.head = "1.1.0"
		g.edit("prod", func(tx *store.Tx, env store.Environment) error {
			return tx.SetRefresh(g.Context(), env, store.Refresh{By: "ann", Until: time.Now().Add(time.Hour)})
		})
		return nil
	}},
	{name: "lender", cause: v1alpha1.CauseLender, spec: "borrow: {from: staging, except: [api]}", change: func(g *guarded) error {
		return g.trySet(g.as("ann"), "staging", "b", "2")
	}},
	{name: "resume", cause: v1alpha1.CauseResume, change: func(g *guarded) error {
		_, err := g.as("eve").Suspend(g.Context(), "default", v1alpha1.SuspendRequest{Selection: onlyProd})
		return errors.Join(err, g.trySet(g.as("ann"), "prod", "a", "2"),
			second(g.as("eve").Resume(g.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyProd})))
	}},
	{name: "retry of what is set aside", cause: v1alpha1.CauseRetry, prepare: setAside, change: func(g *guarded) error {
		return second(g.as("ann").Retry(g.Context(), "default", "prod", service.RetryRequest{}))
	}},
	{name: "adopt", cause: v1alpha1.CauseAdopt, change: func(g *guarded) error {
		g.must(g.trySet(g.as("ann"), "prod", "a", "2"))
		adoption, err := g.as("ann").Adoption(g.Context(), "default", "prod")
		g.must(err)
		return second(g.as("ann").Adopt(g.Context(), "default", "prod", adoption.Mark))
	}},
}

func setAside(g *guarded) {
	g.set("ann", "a", "2")
	g.must(second(g.as("ann").Rollback(g.Context(), "default", "prod", v1alpha1.RollbackRequest{})))
	g.must(second(g.as("ann").Resume(g.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyProd, KeepAside: true})))
	g.run()
}

func (g *guarded) startRollout() error {
	request := v1alpha1.RolloutRequest{Selection: onlyProd, From: "staging", Soak: "0"}
	return second(g.as("ann").StartRollout(g.Context(), "default", request))
}

var gates = []struct {
	name       string
	phase      v1alpha1.Phase
	shut, open func(*guarded)
}{
	{"approval", v1alpha1.PhaseAwaitingApproval, func(g *guarded) { g.guard(needsApproval) }, func(g *guarded) { g.approve("bob") }},
	{"window", v1alpha1.PhaseAwaitingWindow, func(g *guarded) { g.guard(officeHours) }, func(g *guarded) { g.at(monday) }},
	{"freeze", v1alpha1.PhaseAwaitingWindow, func(g *guarded) { g.guard(holidays) }, func(g *guarded) { g.at(monday) }},
	{"suspension", v1alpha1.PhaseSuspended, func(g *guarded) { g.suspend(monday) }, func(g *guarded) { g.at(monday) }},
}

func TestNoWayOfMakingARevisionGetsPastAGate(t *testing.T) {
	for _, w := range ways {
		for _, gate := range gates {
			t.Run(w.name+" against "+gate.name, func(t *testing.T) {
				g := newGuarded(t, w.spec)
				if w.prepare != nil {
					w.prepare(g)
				}
				active := g.load("prod").Env.Active
				gate.shut(g)
				err := w.change(g)
				g.run()
				g.same(g.load("prod").Env.Active, active)

				// A suspension refuses what asks for a release now, and an adoption cannot wait.
				suspended := gate.phase == v1alpha1.PhaseSuspended
				if err != nil && (suspended || w.cause == v1alpha1.CauseAdopt) {
					g.fails(err, service.ErrConflict, "environment prod")
					return
				}
				g.must(err)
				if suspended && (w.cause == v1alpha1.CauseRollout || w.cause == v1alpha1.CauseRefresh) {
					return
				}
				if s := g.status(0); !suspended {
					g.same(s.Phase, gate.phase)
					g.same(s.Deadline.IsZero(), true)
				}
				gate.open(g)
				s := g.load("prod")
				if s.Env.Active == active || s.State.Phase != v1alpha1.PhaseReady || !suspended && s.Revision.Cause != w.cause {
					t.Errorf("once the gate is open, revision %d by %s is %s", s.Env.Active, s.Revision.Cause, s.State.Phase)
				}
			})
		}
	}
}

func TestEveryCauseOfARevisionIsTakenAgainstTheGates(t *testing.T) {
	source, err := os.ReadFile("../../../api/v1alpha1/status.go")
	causes := regexp.MustCompile(`Cause = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	if err != nil || len(causes) < len(ways)/2 {
		t.Fatalf("found %d causes: %v", len(causes), err)
	}
	for _, cause := range causes {
		// These two may pass, and have tests of their own.
		passes := cause[1] == "rollback" || cause[1] == "hotfix"
		if !passes && !slices.ContainsFunc(ways, func(w way) bool { return string(w.cause) == cause[1] }) {
			t.Errorf("no way has the cause %s", cause[1])
		}
	}
}

func TestARollbackPassesEveryGateAndTakesNothingAlong(t *testing.T) {
	for _, gate := range gates {
		t.Run("by hand against "+gate.name, func(t *testing.T) {
			g := newGuarded(t, "")
			g.set("ann", "a", "2")
			gate.shut(g)
			g.set("ann", "b", "2")
			g.must(second(g.as("eve").Rollback(g.Context(), "default", "prod", v1alpha1.RollbackRequest{})))
			g.run()
			g.is(v1alpha1.PhaseSuspended, "1 1")

			// The change that waited is not undone, and still has to pass.
			g.must(second(g.as("eve").Resume(g.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyProd, KeepAside: true})))
			g.run()
			g.is(gate.phase, "1 1")
			gate.open(g)
			g.is(v1alpha1.PhaseReady, "1 2")
		})
		t.Run("automatic against "+gate.name, func(t *testing.T) {
			g := newGuarded(t, "onFailure: rollback")
			g.startFailing()
			gate.shut(g)
			g.set("ann", "b", "2")
			waiting := g.load("prod").Env.Latest
			g.fail()
			g.is(gate.phase, "1 1")
			gate.open(g)
			g.is(v1alpha1.PhaseReady, "1 2")
			if gate.phase != v1alpha1.PhaseSuspended {
				g.same(g.status(waiting).Phase, v1alpha1.PhaseReady)
			}
		})
	}
}
