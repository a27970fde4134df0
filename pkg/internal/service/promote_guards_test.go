package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// reads gives the chart's version and the tag of each component of a pair in prod.
func (f stage) reads() string {
	var all []string
	for _, c := range f.runs("prod").Components {
		_, tag, _ := strings.Cut(string(c.Helm.Release.Values.Raw), `"tag":`)
		all = append(all, fmt.Sprint(c.Name, " ", c.Helm.Version, " ", strings.Trim(tag, `"}`)))
	}
	return strings.Join(all, ", ")
}

func (f stage) promoteOnlyAPI() error {
	return second(f.promoteAs(v1alpha1.PromoteRequest{Only: []string{"api"}}))
}

func TestOnlyAfterTheWholeWasRejected(t *testing.T) {
	const one, two, slow = "version: 1.0.0", "version: 2.0.0", "version: 1.0.0, release: {maxHistory: 9}"
	for name, c := range map[string]struct{ api, web, dev, want, refusal string }{
		"a parameter":            {one, two, "apiTag: b", "api 1.0.0 b, web 1.0.0 a", ""},
		"a chart":                {two, two, "", "api 2.0.0 a, web 1.0.0 a", ""},
		"a chart and parameters": {two, two, "apiTag: b, webTag: b", "api 2.0.0 b, web 1.0.0 a", ""},
		"a version of its own":   {slow, one, "apiTag: b, webTag: b", "api 1.0.0 b, web 1.0.0 a", ""},
		"a shared version":       {slow, two, "", "", "takes version 2 of the stack, which would also change web"},
		"a shared parameter":     {one, one, "shared: b", "", "takes parameter shared, which would also change web"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setStage(t, pair(one, one), env("prod", "stackVersion: 1"))
			f.put(pair(c.api, c.web), env("dev", "parameters: {"+c.dev+"}"))
			f.ready("dev", "prod")
			f.put(env("prod", "stackVersion: 1, approval: {count: 1}"))
			f.promoted(false)
			whole := f.reads()
			f.must(second(f.person("bob").Reject(f.Context(), "default", "prod", v1alpha1.ReviewRequest{})))
			err := f.promoteOnlyAPI()
			if c.refusal != "" {
				f.fails(err, service.ErrConflict, c.refusal, "as api,web")
				return
			}
			f.must(err)
			f.same(f.reads(), c.want)
			f.promoted(false)
			f.same(f.reads(), whole)
		})
	}
}

func TestOnlyLeavesTheOthersRolledBack(t *testing.T) {
	const one, two = "version: 1.0.0", "version: 2.0.0"
	f := setStage(t, pair(one, one), env("prod", "stackVersion: 1"))
	f.put(pair(one, two), env("dev", "parameters: {apiTag: b, webTag: b}"))
	f.ready("dev", "prod")
	f.promoted(false)
	f.ready("prod")
	f.undoLast("prod")
	f.goOn("prod")
	f.fails(f.promoteOnlyAPI(), service.ErrConflict, "would not get all that was tested", "apiTag")

	f.give("dev", "apiTag", `"c"`)
	f.ready("dev")
	f.must(f.promoteOnlyAPI())
	f.same(f.reads(), "api 1.0.0 c, web 1.0.0 a")
}

func TestOnlyLeavesARejectedStackAsideInAFollower(t *testing.T) {
	const one, two = "version: 1.0.0", "version: 2.0.0"
	f := setStage(t, pair(one, one), env("prod", ""))
	f.ready("prod")
	f.put(env("prod", "approval: {count: 1}"))
	f.put(pair(one, two), env("dev", "parameters: {apiTag: b}"))
	f.ready("dev")
	f.must(second(f.person("bob").Reject(f.Context(), "default", "prod", v1alpha1.ReviewRequest{})))
	f.must(f.promoteOnlyAPI())
	f.same(f.reads(), "api 1.0.0 b, web 1.0.0 a")
}

// chosenChart is a stack whose parameter, which is not promoted, chooses the chart's version.
var chosenChart = document("Stack", "shop", `parameters: {chart: {type: string, default: 1.0.0}},
  sources: {public: {helmRepository: {url: "https://charts.example.com"}}},
  components: {api: {helm: {source: public, chart: api, version: "${{ params.chart }}"}}}`)

func TestPromoteCountsOnNoValueThatIsSetAside(t *testing.T) {
	f := setStage(t, chosenChart, env("dev", "parameters: {chart: 2.0.0}"), env("prod", "stackVersion: 1"))
	f.ready("dev", "prod")
	f.put(env("prod", "stackVersion: 1, approval: {count: 1}"))
	f.give("prod", "chart", `"2.0.0"`)
	f.must(second(f.person("bob").Reject(f.Context(), "default", "prod", v1alpha1.ReviewRequest{})))
	f.promoted(false)
	f.same(f.runs("prod").Components[0].Helm.Version, "2.0.0")
}

func TestNoPromotionUnmasksAValue(t *testing.T) {
	const secret = "hunter2hunter2X"
	admin := setStage(t, document("Stack", "shop", `parameters: {license: {type: string, default: "", x-promote: true}},
  sources: {public: {helmRepository: {url: "https://charts.example.com"}}},
  components: {api: {helm: {source: public, chart: api, version: 1.0.0, values: {password: "${{ params.license }}"}}}}`),
		labelledEnv("prod", "stage: prod", "parameters: {license: "+secret+"}"), labelledEnv("dev", "stage: dev", ""),
		labelledEnv("plain", "stage: prod", ""))
	admin.ready("prod", "dev", "plain")
	f := stage{admin.granted("viewer", "deployer[stage=dev]")}
	ways := func(f stage, from string) []error {
		rollout := v1alpha1.RolloutRequest{From: from, DryRun: true}
		rollout.Selector = "stage=dev"
		return []error{
			second(f.promote(from, "dev", true)), second(f.StartRollout(f.Context(), "default", rollout)),
			second(f.promote(from, "dev", false)),
		}
	}
	for _, err := range ways(f, "prod") {
		f.fails(err, service.ErrForbidden, "masked for you", "ask a deployer of prod")
		f.same(strings.Contains(err.Error(), secret), false)
	}
	f.same(admin.overrides("dev"), "")
	f.same(ways(f, "plain"), make([]error, 3))
	f.same(ways(stage{admin.granted("deployer[stage]")}, "prod"), make([]error, 3))
	f.contains(admin.overrides("dev"), secret)
}

func TestPuttingBackWhatASetReplacedNeedsConsent(t *testing.T) {
	for name, bring := range map[string]func(stage){
		"promoted": func(f stage) { f.promoted(false) },
		"written":  func(f stage) { f.put(silo("prod", "parameters: {tag: v8}")) },
		"set":      func(f stage) { f.tag("prod", "v8") },
	} {
		t.Run(name, func(t *testing.T) {
			f := setTagged(t, "")
			f.tag("dev", "v8")
			bring(f)
			f.ready("prod")
			f.tag("prod", "v7")
			f.fails(second(f.promote("dev", "prod", false)), service.ErrConflict, "would undo a hotfix", "--undo-hotfix")
			f.fails(second(f.start(v1alpha1.RolloutRequest{From: "dev"})), service.ErrConflict, "would undo a hotfix")
			f.runsTag("prod", "v7")

			f.tag("dev", "v9")
			f.same(f.promoted(true).Hotfixes, []string(nil))
			f.must(second(f.promoteAs(v1alpha1.PromoteRequest{Revision: 2, UndoHotfix: true})))
			f.runsTag("prod", "v8")
		})
	}
}

func TestPuttingBackAChartThatASetReplacedNeedsConsent(t *testing.T) {
	f := setStage(t, chosenChart, env("dev", ""), env("prod", "parameters: {chart: 2.0.0}"))
	f.ready("dev", "prod")
	f.give("prod", "chart", `"1.0.0"`)
	f.give("dev", "chart", `"2.0.0"`)
	f.ready("dev")
	f.fails(second(f.promote("dev", "prod", false)), service.ErrConflict, "would undo a hotfix")
	f.give("dev", "chart", `"2.0.1"`)
	f.ready("dev")
	f.same(f.promoted(false).Hotfixes, []string(nil))
}

func TestAFixThatWasNeverReadyInTheSourceIsStillAHotfix(t *testing.T) {
	f := setTagged(t, "")
	f.tag("prod", "fix")
	f.give("dev", "tag", `"fix"`)
	f.conclude("dev", v1alpha1.PhaseFailed, v1alpha1.HealthDegraded)
	f.tag("dev", "v8")
	f.fails(second(f.promote("dev", "prod", false)), service.ErrConflict, "would undo a hotfix")
}
