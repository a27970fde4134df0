package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// promoteAs promotes from dev to prod.
func (f stage) promoteAs(request v1alpha1.PromoteRequest) (v1alpha1.PromoteResult, error) {
	request.From = "dev"
	return f.Promote(f.Context(), "default", "prod", request)
}

// tag gives an environment a value, with which it gets Ready.
func (f stage) tag(name, tag string) {
	f.Helper()
	f.give(name, "tag", `"`+tag+`"`)
	f.ready(name)
}

func (f stage) undoLast(name string) {
	f.Helper()
	f.must(second(f.Rollback(f.Context(), "default", name, v1alpha1.RollbackRequest{})))
	f.ready(name)
}

func TestPromoteShipsTheNamedRevisionAfterTheSourceHasMovedOn(t *testing.T) {
	f := setTagged(t, "")
	f.tag("dev", "v8")
	f.tag("dev", "undone")
	f.undoLast("dev")
	f.goOn("dev")
	f.give("dev", "tag", `"failed"`)
	f.conclude("dev", v1alpha1.PhaseFailed, v1alpha1.HealthDegraded)

	for number, want := range map[int]string{
		3: "was rolled back", 4: "is a rollback to revision 2", 5: "has never been Ready", 9: "has no revision 9", -1: "a number from 1",
	} {
		f.contains(fmt.Sprint(second(f.promoteAs(v1alpha1.PromoteRequest{Revision: number}))), want)
	}
	f.same(f.overrides("prod"), "")
	result, err := f.promoteAs(v1alpha1.PromoteRequest{Revision: 1})
	f.must(err)
	f.same(result.Cargo.Revision, 1)
	f.runsTag("prod", "v7")

	f.give("dev", "tag", `"ailing"`)
	f.conclude("dev", v1alpha1.PhaseReady, v1alpha1.HealthDegraded)
	f.fails(second(f.promoteAs(v1alpha1.PromoteRequest{Revision: 6})), service.ErrConflict, "is Degraded now")
}

// pair is a stack of api and web, with further fields for the helm of each.
func pair(api, web string) string {
	return document("Stack", "shop", `
  parameters: {apiTag: {type: string, default: a, x-promote: true}, webTag: {type: string, default: a, x-promote: true},
    shared: {type: string, default: a, x-promote: true}},
  sources: {public: {helmRepository: {url: "https://charts.example.com"}}},
  components: {
    api: {helm: {source: public, chart: api, values: {tag: "${{ params.apiTag }}", both: "${{ params.shared }}"}, `+api+`}},
    web: {helm: {source: public, chart: web, values: {tag: "${{ params['web' + 'Tag'] }}", both: "${{ params.shared }}"}, `+web+`}}}`)
}

func TestOnlyCarriesWhatReachesTheNamedComponents(t *testing.T) {
	const one, two, slow = "version: 1.0.0", "version: 2.0.0", "version: 1.0.0, release: {maxHistory: 9}"
	for name, c := range map[string]struct{ api, web, dev, only, want, refusal string }{
		"its own parameter":         {one, one, "apiTag: b, webTag: b", "api", `parameters.apiTag="b"`, ""},
		"one with a computed name":  {one, one, "apiTag: b, webTag: b", "web", `parameters.webTag="b"`, ""},
		"its chart, from a version": {two, two, "webTag: b", "api", `components.api.helm.version="2.0.0"`, ""},
		"a version that is its own": {slow, one, "webTag: b", "api", "stackVersion=2", ""},
		"both":                      {one, one, "shared: b", "web, api", `parameters.shared="b"`, ""},
		"a shared parameter":        {one, one, "shared: b", "api", "", "parameter shared, which would also change web in prod; "},
		"a shared version":          {slow, slow, "", "api", "", "takes version 2 of the stack, which would also change web"},
		"the way out":               {slow, slow, "", "api", "", "promote them together, as api,web"},
		"a slip":                    {one, one, "", "apj", "", `prod has no component "apj"; did you mean "api"?`},
	} {
		t.Run(name, func(t *testing.T) {
			f := setStage(t, pair(one, one), env("prod", "stackVersion: 1"))
			f.put(pair(c.api, c.web), env("dev", "parameters: {"+c.dev+"}"))
			f.ready("dev", "prod")
			result, err := f.promoteAs(v1alpha1.PromoteRequest{Only: strings.Split(c.only, ",")})
			if c.refusal == "" {
				f.must(err)
			}
			f.contains(fmt.Sprint(err), c.refusal)
			f.same(f.overrides("prod"), c.want)
			f.same(result.Left, []string(nil))
		})
	}
}

func TestOnlyKeepsThePinsAndOverridesOfTheOthers(t *testing.T) {
	f := setStage(t, pair("version: 1.x", "version: 1.x"), env("dev", ""), env("prod", ""))
	f.pin("dev", "1")
	f.ready("dev")
	f.promoted(false)
	f.give("dev", "webTag", `"b"`)
	f.pin("dev", "2")
	f.ready("dev")
	f.give("prod", "webTag", `"hotfix"`)
	f.must(second(f.promoteAs(v1alpha1.PromoteRequest{Only: []string{"api"}})))
	f.same(f.overrides("prod"),
		`components.api.helm.version="1.0.2" components.web.helm.version="1.0.1" parameters.webTag="hotfix" stackVersion=1`)
}

func TestUndoingAHotfixNeedsConsent(t *testing.T) {
	f := setTagged(t, "")
	f.tag("prod", "s3cr3t")
	for _, err := range []error{second(f.promote("dev", "prod", true)), second(f.start(v1alpha1.RolloutRequest{From: "dev"}))} {
		f.fails(err, service.ErrConflict, "would undo a hotfix", "prod", "tag", "pass --undo-hotfix")
		f.same(strings.Contains(err.Error(), "s3cr3t"), false)
	}
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev", UndoHotfix: true, DryRun: true}))

	// Once the source has had the fix, what follows it builds on it. What came before does not.
	f.tag("dev", "s3cr3t")
	f.tag("dev", "v9")
	f.same(f.promoted(true).Hotfixes, []string(nil))
	f.fails(second(f.promoteAs(v1alpha1.PromoteRequest{Revision: 1})), service.ErrConflict, "would undo a hotfix")
	result, err := f.promoteAs(v1alpha1.PromoteRequest{Revision: 1, UndoHotfix: true})
	f.must(err)
	f.same(result.Hotfixes, []string{"tag"})
	f.runsTag("prod", "v7")
}

func TestAValueThatWasRolledBackIsNoHotfix(t *testing.T) {
	f := setTagged(t, "")
	f.tag("prod", "bad")
	f.undoLast("prod")
	f.goOn("prod")
	f.promoted(false)
	f.runsTag("prod", "v7")
}

func TestAHotfixOfAChartsVersionNeedsConsentToo(t *testing.T) {
	f := setStage(t, document("Stack", "shop", `parameters: {chart: {type: string, default: 1.0.0}, size: {type: integer, default: 1}},
  sources: {public: {helmRepository: {url: "https://charts.example.com"}}},
  components: {api: {helm: {source: public, chart: api, version: "${{ params.chart }}", values: {size: "${{ params.size }}"}}}}`),
		env("dev", ""), env("prod", ""))
	f.ready("dev")
	f.give("prod", "size", "2")
	f.promoted(true)
	f.give("prod", "chart", `"1.0.1"`)
	f.fails(second(f.promote("dev", "prod", false)), service.ErrConflict, "a value from set in chart that")
}

func TestPromoteStoresOnlyWhatMakesADifference(t *testing.T) {
	f := setStage(t, pair("version: 1.0.0", "version: 1.0.0"), env("dev", "parameters: {apiTag: b, webTag: own}"),
		env("prod", "stackVersion: 1, parameters: {webTag: own}"), env("follower", ""))
	f.ready("dev")
	f.same(f.promoted(false).Pinned, false)
	f.same(f.overrides("prod"), `parameters.apiTag="b"`)
	f.same(strings.Contains(f.eventsOf("prod"), "stackVersion"), false)

	f.give("dev", "apiTag", `"a"`)
	f.ready("dev")
	f.promoted(false)
	f.same(f.overrides("prod"), "")

	for _, pinned := range []bool{true, false} {
		result, err := f.promote("dev", "follower", false)
		f.must(err)
		f.same(result.Pinned, pinned)
	}
	f.contains(f.eventsOf("follower"), `stackVersion: "newest" -> 1`)
}

func TestARolloutMissesAValueThatNeededNoOverride(t *testing.T) {
	f := setTagged(t, "stackVersion: 1, parameters: {tag: v7}")
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev", Soak: "1h"}))
	f.advance("Running: Releasing")
	f.same(f.overrides("prod"), "")
	f.tag("prod", "other")
	f.contains(f.advance("Halted: Failed").Targets[0].Message, "parameters.tag")
}

func TestUndoOfARolloutThatOnlyDroppedAnOverride(t *testing.T) {
	f := setTagged(t, "stackVersion: 1")
	f.promoted(false)
	f.tag("dev", "1.10")
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.advance("Running: Releasing")
	f.same(f.overrides("prod"), "")
	f.tag("prod", "hotfix")
	f.ok(f.undo())
	f.must(second(f.rollouts().Reconcile(f.Context())))
	f.runsTag("prod", "hotfix")
	f.unsetProd("tag")
	f.runsTag("prod", "v7")
}

func TestUndoSeesALaterPromotionThatOnlyDroppedAnOverride(t *testing.T) {
	f := setTagged(t, "")
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.advance("Running: Releasing")
	f.tag("dev", "1.10")
	f.promoted(false)
	f.fails(failure(f.undo()), service.ErrConflict, "a later promote has changed parameters.tag")
}

func TestUndoOfARolloutThatOnlyBroughtOtherContent(t *testing.T) {
	f := setStage(t, promotable(`api: {helm: {source: charts, chart: api, version: 1.0.0}}`),
		env("dev", ""), silo("prod", "stackVersion: 1"))
	f.pin("dev", "1")
	f.pin("prod", "2")
	f.ready("dev", "prod")
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.advance("Running: Releasing")
	f.ok(f.undo())
	f.advance("Running: Releasing")
	f.same(f.statusOf("prod").Pins[0].Resolved, "sha256:"+strings.Repeat("2", 64))
}
