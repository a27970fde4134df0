package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func gatedPreprod(gate string) string {
	return strings.Replace(preprod, "stack: shop", "stack: shop, "+gate, 1)
}

// gated returns the shells of a deployer and of an approver. The admin's has applied preprod with the gate.
func gated(t *testing.T, gate string) (admin, deployer, approver *shell) {
	svc := service.New(storetest.Open(t), service.Options{Timeout: time.Hour})
	server := rest.New(svc, rest.Options{Token: token, Log: slog.New(slog.DiscardHandler)})
	controller := svc.As(access.With("controller", v1alpha1.RoleAdmin, v1alpha1.AllTenants))
	admin = serving(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.ServeHTTP(w, r)
		// This is the controller's part. It comes after a status, so that approve has to wait for it.
		if strings.HasSuffix(r.URL.Path, "/status") {
			if err := controller.PinWaiting(context.WithoutCancel(r.Context()), "default", "preprod"); err != nil {
				t.Error(err)
			}
		}
	}))
	stack := strings.NewReplacer("spec:\n", "spec:\n  parameters: {tag: {type: string, default: one}}\n", `"004"`, `"${{ params.tag }}"`)
	admin.run(0, "apply -f -", stack.Replace(shop)+"---\n"+gatedPreprod(gate))
	as := func(name, role string) *shell {
		sh := &shell{t: t, env: maps.Clone(admin.env)}
		sh.env["STACKBRIDGE_TOKEN"] = admin.run(0, "token create "+name+" --role "+role).stdout
		return sh
	}
	return admin, as("ci", "deployer"), as("ann", "approver")
}

// byDeployer is gated with the approvals asked for in a second revision, which only the deployer has a change in.
func byDeployer(t *testing.T, gate string) (admin, deployer, approver *shell) {
	admin, deployer, approver = gated(t, "timeout: 1h")
	deployer.run(0, "apply -f -", gatedPreprod(gate+", parameters: {tag: two}"))
	return admin, deployer, approver
}

func TestApproveShowsTheChangeAndAsks(t *testing.T) {
	_, deployer, approver := byDeployer(t, "approval: {count: 1}")
	deployer.run(0, "set preprod tag=three").mentions("revision 3 requested\npreprod: waits for 1 approval")
	deployer.run(0, "status preprod").mentions("AwaitingApproval", "each change needs 1 approval", "Changed by:   token:default/ci",
		"stackbridge diff preprod --waiting --rendered")
	deployer.run(0, "get environments").mentions("GATE", "approvals:0/1")
	deployer.run(0, "why preprod").mentions("revision 3 waits for 1 approval (AwaitingApproval)", "run: stackbridge approve preprod")
	deployer.run(1, "diff preprod --waiting --exit-code").mentions("+ api added", `"three"`)
	deployer.run(4, "wait preprod --timeout 1ms").complains("revision 3 is still AwaitingApproval")
	deployer.run(2, "approve preprod").complains("needs the role approver")

	approver.run(2, "approve preprod --revision 2").complains("revision 3 waits at the gate of preprod, and not 2")
	approver.run(2, "approve preprod --revision 0").complains("must be a number from 1")
	approver.screen = size{80, 24}
	approver.run(1, "approve preprod", "n\n").mentions("3 of preprod, the first to run", "token:default/ci", `"three"`).
		complains("Approve revision 3? [y/N]", "nothing was approved", "the charts and overlays could not be rendered")
	approver.run(0, "approve preprod --reason change-4711", "y\n").mentions("preprod: revision 3 approved")
	approver.screen = size{}
	approver.run(0, "history preprod").mentions("3         Progressing", "APPROVED-BY", "token:default/ann", "change-4711")
	approver.run(2, "approve preprod").complains("nothing waits at the gate of preprod: revision 3 is Progressing")
	approver.run(2, "diff preprod --waiting").complains("does not wait at the gate")
}

// meanwhile is a terminal on which something happens before the answer is typed.
type meanwhile func()

func (m meanwhile) Read(p []byte) (int, error) {
	m()
	return copy(p, "y\n"), io.EOF
}

func TestWhatChangesDuringTheQuestionIsNotApproved(t *testing.T) {
	_, deployer, approver := byDeployer(t, "approval: {count: 1}")
	approver.screen = size{80, 24}
	var said strings.Builder
	c := approver.console(io.Discard, &said)
	c.in = meanwhile(func() { deployer.run(0, "set preprod tag=unseen") })
	if code := c.run(t.Context(), []string{"approve", "preprod"}); code != exitBadInput ||
		!strings.Contains(said.String(), "revision 3 waits") {
		t.Errorf("it exits with %d: %s", code, &said)
	}
	deployer.run(0, "status preprod").mentions("AwaitingApproval").hides("Approved by")
}

func TestApproveSendsTheDigestThatItShowed(t *testing.T) {
	s := atGate("AwaitingApproval", "waits for 2 approvals")
	s.ActiveRevision = 3
	s.Gate = &v1alpha1.GateStatus{Approvals: 2, Waiting: &v1alpha1.WaitingRevision{
		Revision: 4, Digest: "d4", Authors: []string{"bob"},
		Loosens: []string{"approvals go from 2 to 1"}, Unpinned: []string{"branch main"},
	}}
	losing := v1alpha1.Diff{Losses: []string{"claim db goes"}}
	script{
		"GET preprod/status": {s, status("Ready")},
		"GET preprod/diff": {v1alpha1.Comparison{Diff: losing, Rendered: []v1alpha1.RenderedChange{{
			Component: "api", Environments: []v1alpha1.EnvironmentRef{{Name: "preprod"}}, Problem: "no such chart",
		}}}},
		`POST preprod/approve {"revision":4,"digest":"d4"}`: {v1alpha1.RevisionRef{
			Environment: "preprod", Revision: 4, Awaits: "waits for 1 more approval",
		}},
	}.shell(t).run(0, "approve preprod --wait").complains("Warning: api cannot be rendered").mentions(
		"4 of preprod, compared with 3", "Loosens:     approvals go from 2 to 1", "Unpinned:    branch main", "no such chart",
		"revision 4 approved\npreprod: waits for 1 more approval", "revision 4 Ready",
		"Loss:        claim db goes").hides("--allow-replace")
}

func TestARejectionFailsTheWait(t *testing.T) {
	_, deployer, approver := byDeployer(t, "approval: {count: 1}")
	approver.run(0, "reject preprod --revision 2 --reason untested").mentions("preprod: revision 2 rejected")
	deployer.run(1, "wait preprod --revision 2").complains("revision 2 was rejected by token:default/ann: untested")
	deployer.run(0, "history preprod").mentions("2         Rejected", "  -  ")
}

func TestClosedWindowsSayWhenTheyOpen(t *testing.T) {
	day := fmt.Sprint(time.Now().Year()+2, "-01-01")
	admin, deployer, _ := gated(t, "windows: {timeZone: Europe/Berlin, deny: [{from: 2020-01-01, until: "+day+", reason: freeze}]}")
	deployer.run(0, "status preprod").mentions("AwaitingWindow", "next window opens at "+day+"T00:00:00+01:00: freeze")
	deployer.run(0, "get environments").mentions("opens:" + day + "T00:00:00+01:00")
	deployer.run(0, "why preprod").mentions("(AwaitingWindow)", "stackbridge hotfix preprod")
	deployer.run(2, "hotfix preprod --revision 1 --reason launch").complains("needs the role admin")
	admin.run(2, "hotfix preprod --revision 1 --reason launch").complains("its first revision has to wait")
}

func TestAHotfixIsValuesOrARevision(t *testing.T) {
	made := v1alpha1.ChangeResult{Revisions: []v1alpha1.RevisionRef{{Environment: "preprod", Revision: 4, New: true}}}
	sh := script{
		`POST preprod/hotfix {"parameters":{"tag":"1.10"},"reason":"outage"}`:                    {made},
		`POST preprod/hotfix {"revision":3,"reason":"outage","allowReplace":true,"dryRun":true}`: {made},
		"GET preprod/status": {status("Ready")},
	}.shell(t)
	sh.run(2, "hotfix preprod tag=1.10").complains("a hotfix needs --reason")
	sh.run(2, "hotfix preprod tag=1.10 --revision 3 --reason outage").complains("either values or --revision")
	sh.run(0, "hotfix preprod --revision 3 --reason outage --allow-replace --dry-run").prints(dryRunNote)
	sh.run(0, "hotfix preprod tag=1.10 --reason outage --wait").mentions("revision 4 requested", "revision 4 Ready")
}

func TestAHoldShowsItsEnd(t *testing.T) {
	sh := withParameter(t)
	sh.run(2, "suspend preprod --until 2020-01-01").complains("has passed; give a later time")
	sh.run(2, "suspend preprod --until 2").complains("how long from now, such as 2h or 3d")
	day := time.Now().AddDate(0, 1, 0).Format(time.DateOnly)
	sh.run(0, "suspend preprod --until "+day+"T12:00:00+02:00").prints("preprod: suspended until " + day + "T10:00:00Z")
	sh.run(0, "status preprod").mentions(" until " + day + "T10:00:00Z")

	before := time.Now()
	_, end, _ := strings.Cut(strings.TrimSpace(sh.run(0, "suspend preprod --until 3d --reason other").stdout), "until ")
	if at, err := time.Parse(time.RFC3339, end); err != nil || at.Sub(before).Round(time.Hour) != 72*time.Hour {
		t.Errorf("3d ends at %s", end)
	}
	sh.run(0, "status preprod").mentions("UNTIL", day+"T10:00:00Z", end)
}

func TestRolloutApproveNamesWhatItLeaves(t *testing.T) {
	const rollouts = "/api/v1/tenants/default/rollouts/"
	s := atGate("AwaitingApproval", "waits for 1 approval")
	s.Gate = &v1alpha1.GateStatus{Approvals: 1, Waiting: &v1alpha1.WaitingRevision{Revision: 4}}
	script{
		"GET " + rollouts + v1alpha1.CurrentRollout: {v1alpha1.Rollout{
			Number: 7, StartedBy: "bob", Targets: []v1alpha1.RolloutTarget{{Environment: "preprod", Phase: v1alpha1.TargetWaiting}},
		}},
		"GET preprod/status": {s},
		"GET preprod/diff":   {v1alpha1.Comparison{Diff: v1alpha1.Diff{Components: []v1alpha1.Change{{Name: "api", Action: "update"}}}}},
		"POST " + rollouts + "7/approve": {v1alpha1.RolloutApproval{
			Approved: []v1alpha1.RevisionRef{{Environment: "preprod", Revision: 4}}, Left: []string{"prod has another change"},
		}},
	}.shell(t).run(0, "rollout approve").mentions("started by bob", "~ api changed", "rollout 7 approved", "preprod: revision 4 approved").
		complains("Not approved: prod has another change")
}
