package environment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// startFailing releases a value with which api does not get ready.
func (g *guarded) startFailing() {
	g.driver.status["prod/HelmRelease/api"] = engine.Working
	g.set("ann", "a", "bad")
}

// fail gives that revision its verdict, and lets the next ones succeed.
func (g *guarded) fail() {
	g.Helper()
	g.driver.status["prod/HelmRelease/api"] = engine.Stalled
	for tries := 0; g.load("prod").Progressing(); tries++ {
		g.must(second(g.Reconcile(g.Context(), g.load("prod"), g.conn)))
		g.same(tries < 20, true)
	}
	clear(g.driver.status)
	g.run()
}

func (g *guarded) news() []string {
	return storetest.Exec(g.T, g.database,
		`SELECT body->>'type' FROM outbox WHERE environment = 'default/prod' AND body->>'type' <> 'revision.ready' ORDER BY position`)
}

func TestAnApprovalIsForOneContentAndStaysInTheHistory(t *testing.T) {
	g := newGuarded(t, "")
	g.guard("approval: {count: 2}")
	g.same(g.is(v1alpha1.PhaseReady, "1 1").RequestedRevision, 1)
	g.set("ann", "a", "2")
	g.approve("bob")
	g.approve("bob")
	shown := g.is(v1alpha1.PhaseAwaitingApproval, "1 1")
	g.same(shown.Message, "waits for 1 more approval")

	g.must(second(g.as("eve").Retry(g.Context(), "default", "prod", service.RetryRequest{})))
	g.same(g.status(0).Gate.Waiting.Approvals[0].By, "bob")

	g.set("ann", "b", "2")
	g.same(g.status(0).Message, "waits for 2 approvals")
	g.fails(g.tryApprove(g.as("cy"), v1alpha1.ReviewRequest{Revision: 2}), service.ErrConflict, "revision 4 waits now")
	g.fails(g.tryApprove(g.as("cy"), v1alpha1.ReviewRequest{Digest: shown.Gate.Waiting.Digest}), service.ErrConflict, "not as it was shown")
	g.approve("bob")
	g.must(g.tryApprove(g.as("cy").Because("CHG-7"), v1alpha1.ReviewRequest{Revision: 4, Digest: g.status(0).Gate.Waiting.Digest}))
	g.run()
	g.is(v1alpha1.PhaseReady, "2 2")
	g.same(g.status(2).RequestedRevision, 4)
	g.must(g.tryApprove(g.as("cy"), v1alpha1.ReviewRequest{Revision: 4}))

	r := g.load("prod").Revision
	g.same([]any{r.Approvals[0].By, r.Approvals[1].By, r.Approvals[1].Reason, r.Deadline.Sub(r.PassedAt)}, "[bob cy CHG-7 1h0m0s]")
	g.same(g.news(), "[revision.awaiting_approval revision.approved revision.awaiting_approval revision.awaiting_approval "+
		"revision.approved revision.approved]")
}

func TestNobodyApprovesTheirOwnChange(t *testing.T) {
	for name, c := range map[string]struct {
		author, approver []string
		allowed          bool
	}{
		"the same":                         {[]string{"ann"}, []string{"ann"}, false},
		"through a token of theirs":        {[]string{"ann"}, []string{"second", "first", "ann"}, false},
		"made with a token of theirs":      {[]string{"ci", "ann"}, []string{"ann"}, false},
		"two tokens of one person":         {[]string{"ci", "ann"}, []string{"bot", "ann"}, false},
		"the server's token, and its own":  {[]string{"admin"}, []string{"bot", "admin"}, false},
		"two tokens of the server's":       {[]string{"ci", "admin"}, []string{"bot", "admin"}, true},
		"the server's token for a token":   {[]string{"ci", "admin"}, []string{"admin"}, true},
		"another person for someone's one": {[]string{"ci", "ann"}, []string{"bob"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGuarded(t, "")
			g.guard(needsApproval)
			g.must(g.trySet(g.as(c.author[0], c.author[1:]...), "prod", "a", "2"))
			// Another's change on top does not make it theirs alone.
			g.set("eve", "b", "2")
			err := g.tryApprove(g.as(c.approver[0], c.approver[1:]...), v1alpha1.ReviewRequest{})
			if c.allowed {
				g.must(err)
			} else {
				g.fails(err, service.ErrForbidden, "nobody approves their own")
			}
		})
	}
}

func TestOnePersonGivesOneApproval(t *testing.T) {
	g := newGuarded(t, "")
	g.guard("approval: {count: 2}")
	g.set("ann", "a", "2")
	g.approve("bob")
	g.fails(g.tryApprove(g.as("bot", "bob"), v1alpha1.ReviewRequest{}), service.ErrConflict, "has the approval of bob")
}

func TestAChangeStoredDuringASuspensionKeepsItsAuthor(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval)
	g.suspend(time.Time{})
	g.set("eve", "a", "2")
	g.resume("ann")
	g.same(g.status(0).Gate.Waiting.Authors, "[eve]")
}

func TestAnApprovedRevisionWaitsForASuspension(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval)
	g.set("ann", "a", "2")
	g.suspend(time.Time{})
	g.approve("bob")
	g.is(v1alpha1.PhaseSuspended, "1 1")
	g.resume("ann")
	g.same(g.is(v1alpha1.PhaseReady, "2 1").RequestedRevision, 2)
}

func TestAFirstRevisionWaitsToo(t *testing.T) {
	g := newGuarded(t, needsApproval)
	g.same([]any{g.status(0).Phase, g.status(0).ActiveRevision}, "[AwaitingApproval 0]")
	g.reject()
	g.must(g.trySet(g.as("eve"), "prod", "a", "2"))
	g.same(g.status(0).Gate.Waiting.Authors, "[ann eve]")
	g.approve("bob")
	g.is(v1alpha1.PhaseReady, "2 1")
}

func TestWhatIsReviewedIsPinned(t *testing.T) {
	g := newGuarded(t, "updates: manual")
	g.guard(needsApproval + ", " + officeHours)
	g.driver.head = "2.1.0"
	g.guard("components: {api: {helm: {version: 2.x}}}")
	g.same(g.status(0).Gate.Waiting.Unpinned, "[]")
	g.approve("bob")
	g.driver.head = "2.2.0"
	g.at(monday)
	pins := g.is(v1alpha1.PhaseReady, "1 1").Pins
	api := pins[slices.IndexFunc(pins, func(pin v1alpha1.PinStatus) bool { return pin.Range == "2.x" })]
	g.same([]string{api.Resolved, api.Available}, "[2.1.0 2.2.0]")
}

func TestAMovedReferenceEndsAnApproval(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.set("ann", "a", "2")
	g.approve("bob")
	g.driver.head = "1.1.0"
	g.run()
	g.at(monday)
	g.same(g.is(v1alpha1.PhaseAwaitingApproval, "1 1").Gate.Waiting.Authors, "[ann]")
}

func TestARepairAndAChangeThatIsTakenBackNeedNoApproval(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.must(second(g.as("ann").Retry(g.Context(), "default", "prod", service.RetryRequest{})))
	g.run()
	g.same(g.is(v1alpha1.PhaseReady, "1 1").ActiveRevision, 2)
	g.set("ann", "a", "2")
	g.must(second(g.as("ann").Unset(g.Context(), "default", "prod", v1alpha1.UnsetRequest{All: true})))
	g.run()
	g.is(v1alpha1.PhaseReady, "1 1")
	g.same(g.status(3).Phase, v1alpha1.PhaseSuperseded)
}

func TestARetryOfAFailureKeepsItsApprovalAndWaitsForAWindow(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.at(monday)
	g.startFailing()
	g.approve("bob")
	g.fail()
	g.at(monday.Add(8 * time.Hour))
	g.must(second(g.as("bob").Retry(g.Context(), "default", "prod", service.RetryRequest{})))
	g.is(v1alpha1.PhaseAwaitingWindow, "bad 1")
}

func TestARejectedChangeStaysAside(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval)
	g.set("ann", "a", "2")
	g.reject()
	g.same(g.is(v1alpha1.PhaseRejected, "1 1").Message, "rejected by bob: not now")

	g.driver.head = "1.1.0"
	g.run()
	g.approve("bob")
	g.is(v1alpha1.PhaseReady, "1 1")
	g.set("ann", "b", "2")
	g.approve("bob")
	g.same(g.is(v1alpha1.PhaseReady, "1 2").SetAside, "[spec.parameters.a]")

	g.set("ann", "a", "2")
	g.is(v1alpha1.PhaseAwaitingApproval, "1 2")
	g.approve("bob")
	g.is(v1alpha1.PhaseReady, "2 2")
}

func TestARevisionThatCannotBeRenderedFailsAtOnceAndLetsNothingThrough(t *testing.T) {
	g := newGuarded(t, `onFailure: rollback, parameters: {b: "1"}`)
	g.startFailing()
	g.guard(needsApproval)
	g.set("ann", "b", "2")
	g.must(g.put("eve", `{apiVersion: stackbridge.dev/v1alpha1, kind: Cluster, metadata: {name: local}, spec: {tenants: [default]}}`))
	g.run()
	g.is(v1alpha1.PhaseFailed, "bad 1")
	g.fail()
	g.must(g.put("eve", localCluster("one")))
	g.run()
	g.same(g.is(v1alpha1.PhaseAwaitingApproval, "1 1").Gate.Waiting.Authors, "[ann eve]")
}

func TestLooseningAGateMustPassIt(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval)
	remove := func() error {
		return second(g.as("ann").DeleteEnvironment(g.Context(), service.DeleteRequest{Tenant: "default", Name: "prod"}))
	}
	g.must(g.put("ann", environmentOf("prod", "")))
	g.same(g.is(v1alpha1.PhaseAwaitingApproval, "1 1").Gate.Waiting.Loosens, "[approvals go from 1 to 0]")
	g.fails(remove(), service.ErrConflict, "needs approvals")
	if err := g.put("ann", environmentOf("prod", "ttl: 1s")); err == nil {
		t.Fatal("it may expire")
	}

	// Neither the same file nor another change asks again.
	g.reject()
	g.must(g.put("ann", environmentOf("prod", "")))
	g.is(v1alpha1.PhaseRejected, "1 1")
	g.set("ann", "a", "2")
	g.approve("bob")
	g.same(g.is(v1alpha1.PhaseReady, "2 1").Gate.Approvals, 1)

	// Nor does a rollback to a document from before the gate.
	g.must(second(g.as("ann").Rollback(g.Context(), "default", "prod", v1alpha1.RollbackRequest{To: 1})))
	g.resume("ann")
	g.same(g.is(v1alpha1.PhaseAwaitingApproval, "1 1").Gate.Waiting.Loosens, "[]")

	g.must(second(g.as("ann").Retry(g.Context(), "default", "prod", service.RetryRequest{})))
	g.approve("bob")
	g.same(g.is(v1alpha1.PhaseReady, "2 1").Gate, "<nil>")
	g.must(remove())
}

func TestOtherWindowsWaitForTheOldOnes(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(officeHours)
	g.must(g.put("ann", environmentOf("prod", `windows: {allow: [{cron: "0 0 * * 6", duration: 24h}]}`)))
	g.run()
	g.is(v1alpha1.PhaseAwaitingWindow, "1 1")
	g.at(monday)
	g.same(g.is(v1alpha1.PhaseReady, "1 1").Gate.Windows.Open, false)
}

func TestAHotfixTakesNothingAlong(t *testing.T) {
	for _, gate := range gates[1:] {
		t.Run("parameters against "+gate.name, func(t *testing.T) {
			g := newGuarded(t, "")
			gate.shut(g)
			g.set("ann", "b", "2")
			g.must(g.put("ann", localCluster("two")))
			g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")})
			g.is(gate.phase, "fix 1")
			g.usesDomain("one")
			gate.open(g)
			g.is(v1alpha1.PhaseReady, "fix 2")
			g.usesDomain("two")
		})
	}
	t.Run("a revision", func(t *testing.T) {
		g := newGuarded(t, "")
		g.guard(officeHours)
		g.set("ann", "b", "2")
		g.set("eve", "a", "fix")
		g.must(g.put("ann", fmt.Sprintf(bank, "1.0.1")))
		g.hotfix(v1alpha1.HotfixRequest{Revision: 3})
		g.is(v1alpha1.PhaseAwaitingWindow, "fix 1")
		g.same([]any{g.load("prod").Revision.StackVersion, g.status(3).Phase, g.status(2).Phase}, "[1 Ready AwaitingWindow]")
	})
}

func (g *guarded) usesDomain(domain string) {
	g.Helper()
	spec := string(g.load("prod").Inventory["HelmRelease/api"].Spec)
	if !strings.Contains(spec, `"domain":"`+domain+`"`) {
		g.Fatalf("api has %s, want the domain %s", spec, domain)
	}
}

func TestAHotfixNeedsAReasonAndItsApproval(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.set("ann", "b", "2")
	for want, request := range map[string]v1alpha1.HotfixRequest{"needs a reason": {Revision: 2}, "give either": {Reason: "an outage"}} {
		g.fails(second(g.as("root").Hotfix(g.Context(), "default", "prod", request)), service.ErrInvalid, want)
	}
	g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")})

	// Neither the same files nor a moved reference take its place.
	g.guard("")
	g.driver.head = "1.1.0"
	g.run()
	g.same(g.is(v1alpha1.PhaseAwaitingApproval, "1 1").Gate.Waiting.Hotfix, true)
	g.fails(g.tryApprove(g.as("root"), v1alpha1.ReviewRequest{}), service.ErrForbidden, "a change of yours")
	g.approve("ann")
	g.same(g.is(v1alpha1.PhaseAwaitingApproval, "fix 1").Gate.Waiting.Authors, "[ann]")
	g.approve("root")
	g.at(monday)
	g.is(v1alpha1.PhaseReady, "fix 2")
}

func TestAHotfixThatFailsIsRolledBackAndTheRestWaitsOn(t *testing.T) {
	g := newGuarded(t, "onFailure: rollback")
	g.guard(officeHours)
	g.set("ann", "b", "2")
	g.driver.status["prod/HelmRelease/api"] = engine.Working
	g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "bad")})
	g.same(g.status(2).Message, "waits behind revision 3")
	g.fail()
	g.is(v1alpha1.PhaseAwaitingWindow, "1 1")
	g.at(monday)
	g.is(v1alpha1.PhaseReady, "1 2")
}

func TestAHotfixEndsAFreezeThatWasAMistake(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(`windows: {deny: [{from: 2032-03-01, until: 2033-03-01}]}`)
	g.set("ann", "b", "2")
	g.must(g.put("ann", environmentOf("prod", officeHours)))
	g.hotfix(v1alpha1.HotfixRequest{})
	g.is(v1alpha1.PhaseAwaitingWindow, "1 1")
	g.at(monday)
	g.is(v1alpha1.PhaseReady, "1 2")
}

func TestWaitingSurvivesRestartsAndTwoReplicasAcrossDaylightSavingTime(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval + ", " + officeHours)
	g.set("ann", "a", "2")
	replica := func() (*gate.Controller, *service.Service) {
		st, err := storetest.Prepare(t, g.database)
		g.must(err)
		svc := g.serve(st)
		return gate.New(st, svc, g.Log), svc
	}
	_, g.svc = replica()
	g.approve("bob")
	first, _ := replica()
	other, svc := replica()
	g.svc = svc
	g.same(g.is(v1alpha1.PhaseAwaitingWindow, "1 1").Message, "waits for the window that opens on Mon 2032-03-29 09:00 CEST")

	both := func(now time.Time) {
		g.now.Store(&now)
		var errs [2]error
		var replicas sync.WaitGroup
		for i, c := range []*gate.Controller{first, other} {
			replicas.Go(func() { _, errs[i] = c.Reconcile(t.Context()) })
		}
		replicas.Wait()
		g.must(errors.Join(errs[:]...))
		g.settle("prod")
	}
	both(monday.Add(-time.Second))
	g.is(v1alpha1.PhaseAwaitingWindow, "1 1")
	// No server ran during Monday's window.
	both(monday.Add(7 * time.Hour))
	g.same(g.is(v1alpha1.PhaseAwaitingWindow, "1 1").Gate.Windows.OpensAt.UTC(), monday.AddDate(0, 0, 1))
	both(monday.AddDate(0, 0, 1))
	g.is(v1alpha1.PhaseReady, "2 1")
	g.same(storetest.Exec(t, g.database, `SELECT detail FROM events WHERE action = 'pass'`), "[revision 2]")
}

func TestASuspensionEndsByItselfAndLeavesTheOthers(t *testing.T) {
	g := newGuarded(t, "")
	request := v1alpha1.SuspendRequest{Selection: onlyProd, Until: saturday}
	g.fails(second(g.as("eve").Suspend(g.Context(), "default", request)), service.ErrInvalid, "from now to a year ahead")
	request.Until = monday.Add(time.Hour)
	g.must(second(g.as("eve").Suspend(g.Context(), "default", request)))
	g.suspend(monday)
	g.set("ann", "a", "2")
	g.at(monday)
	g.same(len(g.is(v1alpha1.PhaseSuspended, "1 1").Holds), 1)
	g.at(request.Until)
	g.is(v1alpha1.PhaseReady, "2 1")
}

func TestASuspensionStaysIfWhatWaitsNeedsConsent(t *testing.T) {
	g := newGuarded(t, "")
	g.suspend(monday)
	file := model.File{Data: []byte(environmentOf("prod", "components: {web: {helm: {chart: other}}}"))}
	g.must(second(g.as("ann").Apply(g.Context(), service.ApplyRequest{Files: []model.File{file}, AllowReplace: true})))
	g.at(monday)
	if s := g.is(v1alpha1.PhaseSuspended, "1 1"); !s.Holds[0].Until.IsZero() || !strings.Contains(s.Warning, "--allow-replace") {
		t.Errorf("the holds are %v, and the warning is %q", s.Holds, s.Warning)
	}
	request := v1alpha1.ResumeRequest{Selection: onlyProd, ChangeOptions: v1alpha1.ChangeOptions{AllowReplace: true}}
	g.must(second(g.as("ann").Resume(g.Context(), "default", request)))
	g.run()
	g.same(g.is(v1alpha1.PhaseReady, "1 1").Warning, "")
}

func TestConsentWaitsWithItsChange(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(officeHours)
	file := model.File{Data: []byte(environmentOf("prod", "components: {web: {helm: {chart: other}}}, "+g.spec))}
	g.must(second(g.as("ann").Apply(g.Context(), service.ApplyRequest{Files: []model.File{file}, AllowReplace: true})))
	g.set("eve", "a", "2")
	g.hotfix(v1alpha1.HotfixRequest{Parameters: values("a", "fix")})
	g.at(monday)
	g.is(v1alpha1.PhaseReady, "fix 1")
}

func TestOthersSeeWhatRunsInAnEnvironmentWhoseChangeWaits(t *testing.T) {
	g := newGuarded(t, "")
	g.guard(needsApproval)
	g.set("ann", "b", "2")
	g.must(g.put("ann", environmentOf("qa", "requires: [prod], borrow: {from: prod, except: [api]}")))
	g.settle("qa")
	g.wantRevision("qa", 1, v1alpha1.PhaseReady)
	g.approve("bob")
	g.settle("qa")
	g.wantRevision("qa", 2, v1alpha1.PhaseReady)
}
