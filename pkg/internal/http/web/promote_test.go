package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/promotion"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// settleWith makes the newest revision Ready, with an image in the component db.
func (f *fixture) settleWith(name, image string) {
	f.Helper()
	f.settle("default", name, v1alpha1.PhaseReady, "")
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		return tx.SetContents(f.Context(), e, contents.Contents{Nodes: map[engine.ID]contents.Node{
			"HelmRelease/db": {Component: "db", Runs: contents.Runs{Lasting: []string{image}}},
		}})
	}))
}

func TestThePageShowsTestedImagesThatAreLacking(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop+environment("dev", "")+environment("tested", `parameters: {tag: "2.0"}`))
	f.settleWith("tested", "db:16")
	f.settleWith("dev", "db:15")
	admin := f.signIn(adminToken)

	form := admin.get(dev+"/promote").has("db runs db:15 in place of db:16", "May differ").lacks("--allow-difference")
	form.submit("differences", "db").is(http.StatusOK).lacks("in place of")

	f.settleWith("dev", "db:16")
	admin.get(dev + "/promote").confirm()
	f.settleWith("dev", "db:15")
	admin.get(dev).has("is ready, but does not run what was tested", "db runs db:15 in place of db:16")
}

func TestTheFormPromotesWhatItHasShown(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop+environment("dev", "")+environment("tested", `parameters: {tag: reviewed}`))
	f.settle("default", "tested", v1alpha1.PhaseReady, "")
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	_, err := f.Set(f.Context(), "default", "dev", v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{"tag": []byte(`"fix"`)}})
	f.must(err)

	form := f.signIn(adminToken).get(dev+"/promote").has("would undo a hotfix", "tick “Undo a hotfix”").lacks("--undo-hotfix")
	form.submit("revision", "one").has("a number from 1")
	form.submit("only", "apj").has("has no component")
	shown := form.submit("hotfix", "on").has("takes revision 1 of tested", "pins dev to version 1", "undoes the hotfix of tag")
	f.apply("default", environment("tested", `parameters: {tag: later}`))
	shown.submit("hotfix", "on", "confirm", "yes").at(dev)
	status, err := f.Status(f.Context(), service.StatusRequest{Tenant: "default", Name: "dev"})
	f.must(err)
	if got := string(status.Overrides[0].Value); got != `"reviewed"` {
		t.Errorf("the tag is %s", got)
	}
}

func TestTheStackPageShowsThePipeline(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	stage := func(name, spec string) string { return environment(name, "stackVersion: 1, "+spec) }
	f.apply("default", shop+stage("dev", "parameters: {tag: v3}")+stage("staging", "parameters: {tag: v2}")+
		stage("prod", "")+stage("aside", ""))
	for name, tag := range map[string]string{"dev": "v3", "staging": "v2", "prod": "v1"} {
		f.settle("default", name, v1alpha1.PhaseReady, "")
		f.runs(name, versions.Ran{Phase: v1alpha1.PhaseReady, Images: []string{"acme/api:" + tag}})
	}
	const page = "/ui/tenants/default/stacks/shop"
	admin := f.signIn(adminToken)
	admin.get(page).lacks(`class="pipeline"`)

	closed := "windows: {deny: [{from: 2020-01-01, until: " + time.Now().AddDate(1, 0, 0).Format(time.DateOnly) + "}]}"
	f.apply("default", stage("staging", "parameters: {tag: v2}, promoteFrom: {environment: dev, soak: 1h}")+
		stage("prod", `promoteFrom: {environment: staging}, approval: {count: 2}, `+closed)+
		stage("lost", "promoteFrom: {environment: gone}"))
	_, err := promotion.Controller{Store: f.store, Service: service.New(f.store, service.Options{})}.Reconcile(f.Context())
	f.must(err)
	admin.get(page+"?q=aside").lacks("stage-aside").has(
		`<li>api <code class="image">v3</code>`, "Revision 1 of dev soaks", "The soak is 1h",
		"Revision 2 waits", "for 2 approvals, by someone other than", "for a window, which opens",
		"Promotion from gone is blocked")
}
