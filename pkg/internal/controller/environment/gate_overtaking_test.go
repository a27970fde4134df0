package environment

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const borrowsWeb = "borrow: {from: staging, except: [api]}"

func (g *guarded) rollBackTo(number int) {
	g.Helper()
	g.must(second(g.as("eve").Rollback(g.Context(), "default", "prod", v1alpha1.RollbackRequest{To: number})))
	g.run()
}

func (g *guarded) retry() {
	g.Helper()
	g.must(second(g.as("eve").Retry(g.Context(), "default", "prod", service.RetryRequest{})))
	g.run()
}

func (g *guarded) activeLoan() string {
	env := g.load("prod").Env
	loan, err := store.Read(g.Context(), g.Store, func(tx *store.Tx) (*model.Loan, error) { return tx.Loan(g.Context(), env, env.Active) })
	g.must(err)
	return string(plain.Encode(loan))
}

func TestNoRollbackTakesAlongAChangeOfTheClusterOrTheLender(t *testing.T) {
	for name, rollBack := range map[string]func(*guarded){"by hand": func(g *guarded) { g.rollBackTo(1) }, "automatic": (*guarded).fail} {
		t.Run(name, func(t *testing.T) {
			g := newGuarded(t, "onFailure: rollback, "+borrowsWeb)
			g.startFailing()
			g.guard(needsApproval)
			loan := g.activeLoan()
			g.must(g.put("eve", localCluster("two")))
			g.must(g.trySet(g.as("cy"), "staging", "b", "2"))
			g.run()
			g.same(g.status(0).Gate.Waiting.Authors, "[eve cy]")
			rollBack(g)
			g.same([]any{g.load("prod").Revision.Restores, g.activeLoan()}, []any{1, loan})
			g.usesDomain("one")
		})
	}
}

func TestARejectedChangeOfTheClusterStaysItsAuthors(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval)
	g.must(g.put("eve", localCluster("two")))
	g.reject()
	g.driver.head = "1.1.0"
	g.run()
	g.approve("bob")
	g.usesDomain("one")

	stageNew(g)
	g.must(g.startRollout())
	g.run()
	result, err := g.as("bob").ApproveRollout(g.Context(), "default", "1")
	g.must(err)
	g.same([]any{len(result.Approved), g.status(0).Gate.Waiting.Authors}, "[0 [eve ann]]")
}

func TestAStoppedRolloutHoldsEveryRevisionThatHasItsChange(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*guarded)
		a      string
	}{
		"retry":  {(*guarded).retry, "1"},
		"set":    {func(g *guarded) { g.guard("timeout: 5m") }, "1"},
		"hotfix": {func(g *guarded) { g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")}) }, "fix"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGuarded(t, "")
			g.guard(officeHours)
			stageNew(g)
			g.must(g.startRollout())
			g.run()
			g.must(second(g.as("ann").PauseRollout(g.Context(), "default", "1")))
			g.at(monday)
			c.change(g)
			g.is(v1alpha1.PhaseAwaitingWindow, c.a+" 1")
			if name == "retry" {
				g.must(second(g.as("ann").AbortRollout(g.Context(), "default", "1")))
				g.is(v1alpha1.PhaseRejected, "1 1")
			}
		})
	}
}

func TestLooseningTheGateWhileAHotfixWaitsHasItsAuthor(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")})
	g.must(g.put("eve", environmentOf("prod", officeHours)))
	w := g.status(0).Gate.Waiting
	g.same([]any{w.Authors, w.Loosens}, "[[root eve] [approvals go from 1 to 0]]")
}

func TestAHotfixOfARepeatedRequestHasItsChange(t *testing.T) {
	for name, repeat := range map[string]func(*guarded){"retry": (*guarded).retry, "after a rejection": func(g *guarded) {
		g.reject()
		g.set("ann", "a", "fix")
	}} {
		t.Run(name, func(t *testing.T) {
			g := newGuarded(t, "")
			g.guard(officeHours)
			g.set("ann", "b", "2")
			g.set("ann", "a", "fix")
			repeat(g)
			g.hotfix(v1alpha1.HotfixRequest{})
			g.is(g.status(0).Phase, "fix 1")
		})
	}
}

func TestAHotfixThatWouldChangeNothingIsRefused(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(officeHours)
	g.set("ann", "b", "2")
	g.guard("timeout: 5m")
	_, err := g.as("root").Hotfix(g.Context(), "default", "prod", v1alpha1.HotfixRequest{Revision: 3, Reason: "an outage"})
	g.fails(err, service.ErrConflict, "adds nothing")
}

func TestAHotfixWaitsOnWhenASuspensionEnds(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval)
	g.suspend(monday)
	g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")})
	g.driver.head = "1.1.0"
	g.at(monday)
	g.same(g.status(0).Gate.Waiting.Hotfix, true)
}

func TestRepeatingWhatAHotfixHasOvertakenDoesNotWaitForTheHotfix(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.set("ann", "b", "2")
	g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")})
	result, err := g.as("ann").Set(g.Context(), "default", "prod", v1alpha1.SetRequest{Parameters: values("b", "2")})
	g.must(err)
	g.approve("bob")
	g.same(g.status(result.Revisions[0].Revision).Phase, v1alpha1.PhaseAwaitingApproval)
}

func TestAPinThatWaitsOutlastsARollback(t *testing.T) {
	g := newGuarded(t, "updates: manual")
	g.set("ann", "a", "2")
	g.guard(needsApproval)
	g.driver.head = "1.1.0"
	g.edit("prod", func(tx *store.Tx, env store.Environment) error {
		return tx.SetRefresh(g.Context(), env, store.Refresh{By: "ann", Until: time.Now().Add(time.Hour)})
	})
	g.run()
	g.rollBackTo(1)
	g.resume("eve")
	g.approve("bob")
	for _, pin := range g.is(v1alpha1.PhaseReady, "2 1").Pins {
		g.same(pin.Available, "")
	}
}

func TestAStallIsForgottenOnceItsCauseHasGone(t *testing.T) {
	g := newGuarded(t, "")
	g.suspend(monday)
	file := model.File{Data: []byte(environmentOf("prod", "components: {web: {helm: {chart: other}}}"))}
	g.must(second(g.as("ann").Apply(g.Context(), service.ApplyRequest{Files: []model.File{file}, AllowReplace: true})))
	g.at(monday)
	g.guard("")
	g.resume("ann")
	g.same(g.is(v1alpha1.PhaseReady, "1 1").Warning, "")
}

func TestRepeatingAHotfixLetsNothingElseThroughAndEndsNoApproval(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.set("ann", "b", "2")
	g.set("ann", "a", "fix")
	g.hotfix(v1alpha1.HotfixRequest{Revision: 3})
	g.approve("bob")
	g.approve("bob")
	_, err := g.as("root").Hotfix(g.Context(), "default", "prod", v1alpha1.HotfixRequest{Revision: 3, Reason: "again"})
	g.fails(err, service.ErrConflict, "revision 3")
	g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")})
	g.is(v1alpha1.PhaseAwaitingWindow, "fix 1")
}
