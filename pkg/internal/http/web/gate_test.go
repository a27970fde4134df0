package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// gate has dev run its first revision, and has a second one with the tag 2.0 wait at the given gate. The tester is the author of both.
func (f *fixture) gate(gate string) {
	f.Helper()
	f.watchCluster()
	f.apply("default", shop+environment("dev", "")+environment("other", ""))
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	f.apply("default", environment("dev", gate+", parameters: {tag: '2.0'}"))
}

func (f *fixture) personWith(name, role string) person {
	f.Helper()
	return f.signIn(f.issuer.Token(authtest.Claims{"sub": name, "roles": []string{"stackbridge:default:" + role}}))
}

func TestApprovingOnThePage(t *testing.T) {
	f := setUp(t)
	f.gate("approval: {count: 2}")
	deployer, ann, bob := f.personWith("dan", "deployer"), f.personWith("ann", "approver"), f.personWith("bob", "admin")

	deployer.get(dev).has("Revision 2 awaits approval", "It waits for 2 approvals.", "Changed by <strong>tester", "Revision 1 runs on",
		"What revision 2 would change", "<ins><pre>&#34;2.0", "Timeline of revision 1", "compare?waiting=yes").lacks("/approve", "/reject")
	for _, verb := range []string{"/approve", "/reject", "/hotfix"} {
		deployer.get(dev + verb).is(http.StatusForbidden)
		deployer.post(dev+verb, bob.get(dev+verb).values("csrf", deployer.get("/ui/").values().Get("csrf"), "confirm", "yes")).
			is(http.StatusForbidden)
	}
	ann.get("/ui/?state=approval").has("Await approval", "Awaiting approval", `environments/dev"`).lacks(`environments/other"`)
	ann.get(dev).has("/approve", "/reject").lacks("/retry", "/hotfix")

	open := deployer.watch(dev)
	ann.get(dev+"/approve").has("<ins><pre>&#34;2.0", "could not be rendered").submit("confirm", "yes", "reason", "<b>fine").at(dev)
	open.until("1 more approval").has("Approved by user:ann").lacks("<b>fine")
	bob.get(dev + "/approve").confirm().at(dev).has("Revision 2 is rolling out").lacks("/approve")
	ann.get(dev+"/history").has("Approved by user:ann", "&lt;b&gt;fine", "Approved by user:bob")
	ann.get(dev + "/approve").has("Nothing waits at the gate").lacks(`id="confirm"`)
	ann.get("/ui/").lacks("Await approval")
}

func TestThePageApprovesOnlyWhatItHasShown(t *testing.T) {
	f := setUp(t)
	f.gate("approval: {count: 1}")
	ann := f.personWith("ann", "approver")
	form := ann.get(dev + "/approve")
	form.submit("confirm", "yes", "expect", "2 another").is(http.StatusConflict).has("not as it was shown")
	form.submit("confirm", "yes", "expect", "").is(http.StatusUnprocessableEntity)

	f.apply("default", environment("dev", "approval: {count: 1}, parameters: {tag: '3.0'}"))
	again := form.confirm().is(http.StatusPreconditionFailed).has("What revision 3 would change", "3.0")
	ann.get(dev).has("Revision 3 awaits approval")
	// Revision 2 has never run.
	ann.get(dev + "/history").has("Revision 3, compared with 1")
	again.confirm().at(dev).has("Revision 3 is rolling out")
}

func TestAnAuthorIsRefusedInTheForm(t *testing.T) {
	f := setUp(t)
	f.gate("approval: {count: 1}")
	f.signIn(f.token("mine", v1alpha1.RoleApprover)).get(dev+"/approve").confirm().
		is(http.StatusForbidden).has(`role="alert"`, "own change", "What revision 2 would change")
}

func TestASuspensionKeepsNobodyFromApproving(t *testing.T) {
	f := setUp(t)
	f.gate("approval: {count: 1}")
	f.signIn(adminToken).get(dev + "/suspend").confirm().at(dev)
	ann := f.personWith("ann", "approver")
	ann.get(dev).has("/approve", "What revision 2 would change")
	ann.get(dev+"/approve").confirm().at(dev).has("Approved by user:ann", "until the environment is resumed").lacks("/approve")
}

func TestALimitedApproverIsOfferedOnlyTheirOwn(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	const gate = "approval: {count: 1}"
	f.apply("default", shop+environment("dev, labels: {team: a}", gate)+environment("other", gate))
	limited := v1alpha1.Grant{Tenant: "default", Role: v1alpha1.RoleApprover, Reach: v1alpha1.Reach{Selector: "team=a"}}
	ann := f.signIn(f.issuer.Token(authtest.Claims{"roles": []string{"stackbridge:default:viewer", "stackbridge:" + limited.String()}}))
	ann.get("/ui/tenants/default/environments/other").has("awaits approval").lacks("/approve")
	ann.get(dev).has("/approve")
	ann.get(dev + "/approve").confirm().at(dev).has("Revision 1 is rolling out")
}

func TestAnApproverSeesTheLossesThatTheAuthorHasAllowed(t *testing.T) {
	f := setUp(t)
	f.gate("approval: {count: 1}")
	replacing := environment("dev", "approval: {count: 1}, components: {db: {helm: {chart: other}}}")
	request := service.ApplyRequest{Tenant: "default", Files: []model.File{{Data: []byte(replacing)}}, AllowReplace: true, DryRun: true}
	tried, err := f.Apply(t.Context(), request)
	f.must(err)
	request.DryRun = false
	_, err = f.Apply(t.Context(), request)
	f.must(err)
	f.personWith("ann", "approver").get(dev + "/approve").has(html.EscapeString(tried.Diffs[0].Losses[0]))
}

func TestRejectingOnThePage(t *testing.T) {
	f := setUp(t)
	f.gate("approval: {count: 1}")
	ann := f.personWith("ann", "approver")
	ann.get(dev+"/reject").submit("confirm", "yes", "reason", "untested").at(dev).has("untested").lacks("/reject", "would change")
	ann.get(dev+"/history?revision=2").has("Rejected", "Revision 2, compared with 1", "2.0")
}

func TestTheFixForADegradedEnvironmentIsAmongThoseThatAwaitApproval(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop+environment("dev", ""))
	f.settle("default", "dev", v1alpha1.PhaseReady, "", func(s *store.Status) { s.Report.Health = v1alpha1.HealthDegraded })
	f.apply("default", environment("dev", "approval: {count: 1}, parameters: {tag: '2.0'}"))
	for _, state := range []string{"problems", "approval"} {
		f.signIn(adminToken).get("/ui/?state=" + state).has(`environments/dev"`)
	}
}

func TestAFirstRevisionIsReviewedAgainstNothing(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop+environment("dev", "approval: {count: 1}"))
	ann := f.personWith("ann", "approver")
	ann.get(dev).has("What revision 1 would change", ">create</span> <strong>api", "Nothing is released yet").lacks("Timeline")
	ann.get(dev + "/history").is(http.StatusOK).lacks("0001")
	ann.get(dev + "/approve").confirm().at(dev).has("Revision 1 is rolling out")
}

func TestAHotfixOnThePage(t *testing.T) {
	f := setUp(t)
	f.gate(fmt.Sprintf("windows: {timeZone: Europe/Berlin, deny: [{from: 2020-01-01, until: %d-01-01}]}", time.Now().Year()+2))
	admin := f.personWith("bob", "admin")
	admin.get(dev).has("Revision 2 awaits its window", "Closed until ", " 1 Jan 00:00 CET", "/hotfix").lacks("/approve")

	form := admin.get(dev+"/hotfix").is(http.StatusOK).has("What revision 2 adds").lacks(`role="alert"`, `id="confirm"`)
	for problem, typed := range map[string][]string{
		"Line 2 is not PARAMETER=VALUE": {"values", "replicas=2\r\ntag", "reason", "outage"},
		"Say why it cannot wait":        {"values", "replicas=2"},
		"or choose a revision":          {"values", "replicas=2", "revision", "2", "reason", "outage"},
	} {
		form.submit(typed...).is(http.StatusUnprocessableEntity).has(problem)
	}
	const values = " replicas = 3\r\n\r\n"
	form.submit("values", values, "reason", "outage").has("values.replicas").lacks("2.0").submit("values", values, "confirm", "yes").at(dev)
	admin.get(dev+"/history").has("hotfix", "Reason: outage")
}

func TestSuspendingUntilATime(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	p := f.personWith("dan", "deployer")
	form := p.get(dev + "/suspend").has("until it is resumed")
	form.submit("until", "2020-01-01").is(http.StatusUnprocessableEntity).has("has passed")
	day := time.Now().AddDate(0, 1, 0).Format(time.DateOnly)
	form = form.submit("until", day+" 05:06", "reason", "audit").has("05:06 UTC, when the hold ends")
	p.get(dev).lacks("Suspended by")
	form.confirm().at(dev).has("Suspended by user:dan", "audit", `the hold ends <time datetime="`+day+`T05:06:00Z"`)
}

func TestApprovingARolloutOnThePage(t *testing.T) {
	const approve = "/ui/tenants/default/rollouts/1/approve"
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop+environment("dev", "parameters: {tag: '2.0'}")+environment("prod", ""))
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	f.settle("default", "prod", v1alpha1.PhaseReady, "")
	f.apply("default", environment("prod", "approval: {count: 1}"))
	_, err := f.StartRollout(t.Context(), "default", v1alpha1.RolloutRequest{
		From: "dev", Selection: v1alpha1.Selection{Environments: []string{"prod"}},
	})
	f.must(err)
	var stored store.Rollout
	f.must(f.store.View(t.Context(), func(tx *store.Tx) (err error) {
		stored, err = tx.FindRollout(t.Context(), "default", "1")
		return err
	}))
	_, err = f.AdvanceRollout(t.Context(), stored)
	f.must(err)

	deployer, ann := f.personWith("dan", "deployer"), f.personWith("ann", "approver")
	deployer.get("/ui/rollouts").has("Waiting", "waits for 1 approval").lacks(approve)
	deployer.post(approve, url.Values{}).is(http.StatusForbidden)
	ann.get("/ui/rollouts").has(approve)
	ann.get(approve).has("Waiting: prod.", "<ins><pre>&#34;2.0").submit("confirm", "yes", "reason", "fine").
		at("/ui/rollouts").has("Approved by user:ann", "fine")
	ann.get("/ui/tenants/default/environments/prod").has("is rolling out")
}
