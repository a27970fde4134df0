package service_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const taggedAPI = `api: {helm: {source: public, chart: api, version: 1.0.0, values: {tag: "${{ params.tag }}"}}}`

// setTagged has dev Ready at v7, and prod with the given spec.
func setTagged(t *testing.T, prod string) stage {
	f := setStage(t, promotable(taggedAPI), env("dev", "parameters: {tag: v7}"), silo("prod", prod))
	f.ready("dev", "prod")
	return f
}

func (f stage) runsTag(name, tag string) {
	f.Helper()
	f.same(string(f.runs(name).Components[0].Helm.Release.Values.Raw), `{"tag":"`+tag+`"}`)
}

func (f stage) unsetProd(fields ...string) v1alpha1.RevisionRef {
	f.Helper()
	result, err := f.Unset(f.Context(), "default", "prod", v1alpha1.UnsetRequest{Fields: fields, All: len(fields) == 0})
	f.must(err)
	return result.Revisions[0]
}

func (f stage) promoteTag(tag string) {
	f.Helper()
	f.put(env("dev", "parameters: {tag: "+tag+"}"))
	f.ready("dev")
	f.must(second(f.promoteAs(v1alpha1.PromoteRequest{UndoHotfix: true})))
}

func TestUnsetReturnsToThePromotedValue(t *testing.T) {
	f := setTagged(t, "")
	f.promoted(false)
	f.give("prod", "tag", `"hotfix"`)
	f.give("prod", "tag", `"second"`)
	f.runsTag("prod", "second")

	// A field that is named twice is still unset once.
	f.contains(f.unsetProd("tag", "parameters").Notice, "back to what was promoted: parameters.tag")
	f.runsTag("prod", "v7")
	f.same(f.unsetProd("tag").Notice, "")
	f.runsTag("prod", "1.10")
	f.same(f.overrides("prod"), "stackVersion=1")
}

func TestWhatIsLeftOfAPromotionUnderASet(t *testing.T) {
	for what, c := range map[string]struct {
		then func(stage)
		want string
	}{
		"all drops both": {func(f stage) { f.unsetProd() }, "1.10"},
		"an edit of the field drops both": {func(f stage) {
			f.put(silo("prod", "parameters: {tag: edited}"))
			f.unsetProd("tag")
		}, "edited"},
		"another edit leaves both": {func(f stage) {
			f.put(silo("prod", "parameters: {size: 2}"))
			f.unsetProd("tag")
		}, "v7"},
		"a set of the promoted value covers it too": {func(f stage) {
			f.give("prod", "tag", `"v7"`)
			f.unsetProd("tag")
		}, "v7"},
		"a promotion replaces both": {func(f stage) {
			f.promoteTag("v8")
			f.runsTag("prod", "v8")
			f.unsetProd("tag")
		}, "1.10"},
		"a promotion of the value that was set takes its place": {func(f stage) {
			f.promoteTag("hotfix")
			f.give("prod", "tag", `"other"`)
			f.unsetProd("tag")
		}, "hotfix"},
	} {
		t.Run(what, func(t *testing.T) {
			f := setTagged(t, "")
			f.promoted(false)
			f.give("prod", "tag", `"hotfix"`)
			c.then(f)
			f.runsTag("prod", c.want)
		})
	}
}

func TestUnsetDoesNotBringAnUndoneRolloutBack(t *testing.T) {
	f := setTagged(t, "")
	f.promoted(false)
	f.put(env("dev", "parameters: {tag: v8}"))
	f.ready("dev", "prod")
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.advance("Running: Releasing")
	f.give("prod", "tag", `"hotfix"`)
	f.ready("prod")
	f.ok(f.undo())
	_, err := f.rollouts().Reconcile(f.Context())
	f.must(err)
	f.runsTag("prod", "hotfix")
	f.unsetProd("tag")
	f.runsTag("prod", "v7")
}

func TestAnEnvironmentThatRefusesOverridesTakesOnlyItsDocument(t *testing.T) {
	f, ctx := setTagged(t, "overrides: refuse, parameters: {tag: own}"), t.Context()
	for _, err := range []error{
		second(f.Set(ctx, "default", "prod", setRequest("tag=x"))),
		second(f.promote("dev", "prod", false)),
		second(f.promote("dev", "prod", true)),
		second(f.start(v1alpha1.RolloutRequest{From: "dev"})),
		second(f.start(v1alpha1.RolloutRequest{StackVersion: 1})),
	} {
		f.fails(err, service.ErrConflict, "prod has spec.overrides: refuse", "edit ")
	}
	f.same(f.unsetProd("tag").New, false)

	printed, err := f.Promote(ctx, "default", "prod", v1alpha1.PromoteRequest{From: "dev", WriteOut: true})
	f.must(err)
	f.runsTag("prod", "own")
	f.put(string(printed.Document))
	f.runsTag("prod", "v7")
	f.same(f.overrides("prod"), "")
	f.fails(second(f.Set(ctx, "default", "prod", setRequest("tag=x"))), service.ErrConflict)

	f.refuse(env("prod", "overrides: never"), "spec.overrides", "allow", "refuse")
}

func TestRefusingOverridesDropsThoseThatThereAre(t *testing.T) {
	f := setTagged(t, "")
	f.promoted(false)
	f.give("prod", "tag", `"hotfix"`)
	refusing := silo("prod", "overrides: refuse")
	tried, err := f.Apply(t.Context(), service.ApplyRequest{Files: []model.File{{Data: []byte(refusing)}}, DryRun: true})
	f.must(err)
	f.same(tried.Documents[0].DroppedOverrides, []string{"parameters.tag", "stackVersion"})
	f.apply(refusing, "prod:4+")
	f.runsTag("prod", "1.10")
	f.same(f.overrides("prod"), "")

	// The policy alone changes nothing that runs.
	f.apply(silo("prod", "overrides: allow"), "prod:4")
	f.give("prod", "tag", `"again"`)
}

func TestARefusalOfOverridesOutlastsARollbackAndAnExportButNotAClone(t *testing.T) {
	f, ctx := setTagged(t, ""), t.Context()
	f.put(silo("prod", "overrides: refuse, parameters: {tag: bad}"))
	f.ready("prod")
	f.must(second(f.Rollback(ctx, "default", "prod", v1alpha1.RollbackRequest{})))
	f.ready("prod")
	f.runsTag("prod", "1.10")
	status, err := f.Status(ctx, service.StatusRequest{Tenant: "default", Name: "prod"})
	f.must(err)
	f.same(len(status.SetAside), 1)
	f.fails(second(f.Set(ctx, "default", "prod", setRequest("tag=x"))), service.ErrConflict, "overrides: refuse")

	export, err := f.Export(ctx, "default")
	f.must(err)
	documents := export.Steps[len(export.Steps)-1].Documents
	f.contains(string(documents[len(documents)-1]), `"name":"prod"`, `"overrides":"refuse"`)

	f.must(second(f.Resume(ctx, "default", v1alpha1.ResumeRequest{Selection: v1alpha1.Selection{Environments: []string{"prod"}}})))
	f.must(second(f.Clone(ctx, "default", "preview", v1alpha1.CloneRequest{From: "prod"})))
	f.give("preview", "tag", `"tried"`)
	f.runsTag("preview", "tried")
}

func TestARunningRolloutFailsATargetThatHasBegunToRefuseOverrides(t *testing.T) {
	f := setTagged(t, "")
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.put(silo("prod", "overrides: refuse"))
	f.contains(f.advance("Halted: Failed").Targets[0].Message, "overrides: refuse")
	f.same(f.overrides("prod"), "")
}
