package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func TestCreatingKeepsWhatWasTypedAndMarksTheField(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	form := f.signIn(adminToken).get(create).is(http.StatusOK).lacks(`id="confirm"`)
	for _, c := range []struct{ field, typed, fault string }{
		{"name", "Not A Name", "lowercase"}, {"name", "dev", "exists"}, {"name", "kube-x", "reserved"},
		{"ttl", "soon", "soon"}, {"ttl", "2", "needs a unit"},
		{"p.replicas", "0", "inimum"}, {"p.replicas", "many", "integer"}, {"p.tag", "a\x00b", ""},
	} {
		reply := form.submit("name", "mine", "p.tag", "1.10", c.field, c.typed).is(http.StatusUnprocessableEntity).lacks(`id="confirm"`)
		_, marked, _ := strings.Cut(reply.text, `class="field faulty"`)
		marked, _, _ = strings.Cut(marked, "</div>")
		if !strings.Contains(marked, `name="`+c.field+`"`) || !strings.Contains(marked, `aria-invalid="true"`) ||
			!strings.Contains(marked, c.fault) {
			t.Errorf("for %q in %s, the marked field is %s", c.typed, c.field, marked)
		}
		if kept := reply.values(); c.field != "p.tag" && (kept.Get(c.field) != c.typed || kept.Get("p.tag") != "1.10") {
			t.Errorf("for %q in %s, the form has %v", c.typed, c.field, kept)
		}
	}

	shown := form.submit("name", "mine", "p.tag", "1.10", "p.replicas", "3").is(http.StatusOK).has("What this does", "api")
	shown.submit("confirm", "yes", "p.replicas", "4").at(create).has("Nothing was done yet")
	shown.confirm().at("/ui/tenants/default/environments/mine")
	stored, err := f.Document(t.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "mine"}, 0)
	if want := `"parameters":{"replicas":3,"tag":"1.10"}`; err != nil || !strings.Contains(string(stored.JSON), want) {
		t.Errorf("got %s, %v; want %s", stored.JSON, err, want)
	}
}

func TestAStaleFormOverwritesNothing(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	p := f.signIn(adminToken)
	var stale []reply
	for _, verb := range []string{"retry", "rollback", "promote", "resume", "extend", "delete"} {
		stale = append(stale, p.get(dev+"/"+verb).is(http.StatusOK).has(`id="confirm"`))
	}
	creating := p.get(create).submit("name", "mine")
	// Nothing is delivered, so no diff shows that these came between.
	f.apply("default", environment("dev", "ttl: 1h, parameters: {tag: '3.0'}")+environment("mine", "parameters: {tag: theirs}"))

	before := f.events()
	for _, form := range stale {
		form.confirm().is(http.StatusPreconditionFailed).has("look again")
	}
	creating.confirm().is(http.StatusUnprocessableEntity).has("exists")
	if after := f.events(); after != before {
		t.Errorf("%d things were done", after-before)
	}
}

func TestEachActionShowsItsEffectAndThenHasIt(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	f.apply("default", environment("prod", "stackVersion: 1"))
	f.settle("default", "prod", v1alpha1.PhaseReady, "")
	p := f.signIn(f.token("deployer", v1alpha1.RoleDeployer))
	const prod = "/ui/tenants/default/environments/prod"

	p.get(prod+"/promote?from=dev").has("values.tag", "1.0", "2.0").confirm().at(prod).has("Revision 2")
	p.get(dev + "/extend?duration=3d").has("It expires on").confirm().at(dev)
	p.get(dev+"/events").has("Extend", "token:default/deployer")
	p.get(dev+"/rollback").has("values.tag", "2.0").confirm().at(dev).has("is being rolled back", "/resume")
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	p.get(dev).has("Revision 2 has been rolled back")
	p.get(dev + "/retry").is(http.StatusConflict).lacks(`id="confirm"`)
	p.get(dev + "/resume").has("values.tag").confirm().at(dev).has("Revision 4 is rolling out")

	p.get("/ui/tenants/default/rollouts/1/pause").has("dev-two").confirm().at("/ui/rollouts").has("Paused")
	p.get("/ui/tenants/default/rollouts/1/resume").confirm().at("/ui/rollouts").has("Running")
	p.get(prod+"/delete").has("api", "db").confirm().at("/ui/").has("Deleting")

	f.apply("default", environment("dev", "stackVersion: 1, protected: true"))
	p.get(dev + "/delete").is(http.StatusConflict).has("is protected").lacks(`id="confirm"`)
}

func TestTheFleetPutsProblemsFirstAndFiltersByTheURL(t *testing.T) {
	f := setUp(t)
	p := f.signIn(adminToken)
	p.get("/").at("/ui/").has("No environment yet", "stackbridge apply")
	f.watchCluster()
	f.apply("default", shop+environment("a-well", "")+environment("b-busy", "")+environment("c-broken", ""))
	f.settle("default", "a-well", v1alpha1.PhaseReady, "")
	f.settle("default", "c-broken", v1alpha1.PhaseFailed, "the chart is missing")

	text := p.get("/ui/").has("<title>(1) Fleet", "the chart is missing").text
	broken, busy, well := strings.Index(text, "c-broken"), strings.Index(text, "b-busy"), strings.Index(text, "a-well")
	if broken > busy || busy > well {
		t.Errorf("the order is wrong:\n%s", text)
	}
	p.get("/ui/?state=problems").has("c-broken").lacks("a-well", "b-busy")
	p.get("/ui/?q=SHOP+bus&page=99").has("b-busy").lacks("a-well", "c-broken")
	p.get("/ui/?cluster=far").has("No environment matches")
}

func TestDeleteIsRefusedOnceTheEnvironmentHasBeenExtended(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	f.apply("default", environment("dev", "ttl: 1h"))
	form := f.signIn(adminToken).get(dev + "/delete").is(http.StatusOK)
	_, err := f.Extend(t.Context(), "default", "dev", v1alpha1.ExtendRequest{Duration: "3d"})
	f.must(err)
	form.confirm().is(http.StatusPreconditionFailed).has("look again")
}

func TestTheBoxOfConsentSaysWhatGoesWithoutIt(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	f.signIn(adminToken).get(dev+"/rollback").has("Allow losing data",
		"Removing any other component needs no consent")
}
