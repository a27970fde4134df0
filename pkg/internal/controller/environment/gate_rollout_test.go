package environment

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (g *guarded) rolloutIs(want string) {
	g.Helper()
	ro, err := g.as("ann").Rollout(g.Context(), "default", v1alpha1.CurrentRollout, "", 0)
	g.must(err)
	got := []any{ro.Phase}
	for _, t := range ro.Targets {
		got = append(got, t.Phase)
	}
	g.same(got, "["+want+"]")
}

func TestOneApprovalCoversTheTargetsThatHaveOnlyTheRolloutsChange(t *testing.T) {
	g := newGuarded(t, "")
	names := []string{"prod", "silo-1", "silo-2", "silo-3"}
	run := func() {
		for range 3 {
			for _, name := range names {
				g.settle(name)
			}
			g.run()
		}
	}
	for _, spec := range []string{"", needsApproval} {
		for _, name := range names {
			g.must(g.put("ann", environmentOf(name, spec)))
		}
		run()
	}
	g.must(g.trySet(g.as("eve"), "silo-3", "a", "unreviewed"))
	g.must(g.put("eve", environmentOf("silo-3", "timeout: 5m, "+needsApproval)))
	g.must(second(g.as("eve").Unset(g.Context(), "default", "silo-3", v1alpha1.UnsetRequest{All: true})))
	stageNew(g)
	request := v1alpha1.RolloutRequest{Selection: v1alpha1.Selection{Environments: names}, From: "staging", Soak: "0", Waves: "2,100%"}
	g.must(second(g.as("ci", "ann").StartRollout(g.Context(), "default", request)))
	run()
	g.rolloutIs("Running Waiting Waiting Pending Pending")

	g.fails(second(g.as("ann").ApproveRollout(g.Context(), "default", "1")), service.ErrForbidden, "nobody approves their own")
	result, err := g.as("bob").ApproveRollout(g.Context(), "default", "1")
	g.must(err)
	g.same(len(result.Approved), 2)
	run()
	g.rolloutIs("Running Done Done Soaking Waiting")
	g.same(g.load("silo-2").Revision.Approvals[0].By, "bob")
	result, err = g.as("bob").ApproveRollout(g.Context(), "default", "1")
	g.must(err)
	g.same(result.Left, "[revision 5 of silo-3 has other changes too; run: stackbridge approve silo-3]")
}

func TestATargetDoesNotGoAtItsWindowOnceTheRolloutIsStopped(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(officeHours)
	stageNew(g)
	g.must(g.startRollout())
	g.run()
	g.must(second(g.as("ann").PauseRollout(g.Context(), "default", "1")))
	g.at(monday)
	g.same(g.is(v1alpha1.PhaseAwaitingWindow, "1 1").Message, "waits while rollout 1 is Paused")

	g.must(second(g.as("ann").AbortRollout(g.Context(), "default", "1")))
	g.run()
	g.is(v1alpha1.PhaseRejected, "1 1")
	g.rolloutIs("Aborted Skipped")

	g.at(saturday)
	g.must(g.startRollout())
	g.run()
	g.must(second(g.as("ann").PauseRollout(g.Context(), "default", "2")))
	g.at(monday)
	g.must(second(g.as("ann").ResumeRollout(g.Context(), "default", "2", v1alpha1.ResumeRolloutRequest{})))
	g.run()
	g.is(v1alpha1.PhaseReady, "1 2")
	g.rolloutIs("Done Done")
}

func TestUndoingARolloutPassesAsARollbackDoes(t *testing.T) {
	g := newGuarded(t, "")
	stageNew(g)
	g.must(g.startRollout())
	g.run()
	g.guard(needsApproval + ", " + officeHours)
	g.must(second(g.as("ann").UndoRollout(g.Context(), "default", "1", v1alpha1.UndoRolloutRequest{})))
	g.run()
	g.is(v1alpha1.PhaseReady, "1 1")
}
