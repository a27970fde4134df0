package service_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// imaged is a stack whose component api has the given values, of which only memory is promoted.
func imaged(values string) string {
	return document("Stack", "shop", `
  parameters: {tag: {type: string, default: "1.0"}, memory: {type: string, default: small, x-promote: true}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, version: 9.0.0, values: {memory: "${{ params.memory }}", `+values+`}}}}`)
}

// readyWith concludes the newest revision, with api running an image.
func (f stage) readyWith(name, image string) {
	f.Helper()
	f.activate(name)
	f.ready(name)
	f.with(name, func(tx *store.Tx, e store.Environment, _ store.Revision, _ *model.Resolved) {
		f.must(tx.SetContents(f.Context(), e, contents.Contents{Nodes: map[engine.ID]contents.Node{
			"HelmRelease/api": {Component: "api", Runs: contents.Runs{Lasting: []string{image}}},
		}}))
	})
}

func (f stage) lacks(name string) []v1alpha1.Lack {
	f.Helper()
	status, err := f.Status(f.Context(), service.StatusRequest{Tenant: "default", Name: name})
	f.must(err)
	return status.Lacks
}

func TestALackThatShowsBeforehandIsRefused(t *testing.T) {
	for name, test := range map[string]struct{ values, dev, want string }{
		"the component stays as it is": {``, `parameters: {}`, "own settings"},
		"the image is spelt out": {
			`image: "r/api:${{ params.tag }}"`, `parameters: {tag: "2.0", memory: large}`, "parameter tag is not",
		},
		"a parameter is the tag": {
			`image: {tag: "${{ params.tag }}"}`, `parameters: {tag: "2.0", memory: large}`, "parameter tag is not",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setStage(t, imaged(test.values), env("dev", test.dev), silo("prod", ""))
			f.readyWith("dev", "r/api:2.0")
			f.readyWith("prod", "r/api:1.0")
			for _, err := range []error{
				second(f.promote("dev", "prod", true)), second(f.promote("dev", "prod", false)),
				second(f.start(v1alpha1.RolloutRequest{From: "dev"})),
			} {
				f.fails(err, service.ErrConflict, "api runs r/api:1.0 in place of r/api:2.0", test.want, "--allow-difference api")
			}
			f.same(f.overrides("prod"), "")

			f.must(second(f.Promote(f.Context(), "default", "prod",
				v1alpha1.PromoteRequest{From: "dev", AllowDifferences: []string{"api"}})))
			f.same(f.lacks("prod"), []v1alpha1.Lack(nil))
		})
	}
}

func TestALackThatShowsAfterwardsIsInTheVerdict(t *testing.T) {
	f := setStage(t, imaged(""), env("dev", "parameters: {memory: large}"), env("prod", ""), silo("s1", ""), silo("s2", ""))
	f.readyWith("dev", "r/api:2.0")
	for _, name := range []string{"prod", "s1", "s2"} {
		f.readyWith(name, "r/api:1.0")
	}
	ref := f.promoted(false).Revisions[0]
	f.same(f.lacks("prod"), []v1alpha1.Lack(nil))
	// A later revision that keeps the promotion is judged in its place.
	f.give("prod", "tag", `"other"`)
	f.readyWith("prod", "r/api:1.0")
	status, err := f.Status(f.Context(), service.StatusRequest{Tenant: "default", Name: "prod", Revision: ref.Revision})
	f.must(err)
	f.same(status.UID, ref.UID)
	f.same(status.Lacks[0].Runs, []string{"r/api:1.0"})

	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev", Waves: "100%", MaxFailures: 1}))
	f.advance("Running: Releasing Releasing")
	f.readyWith("s1", "mirror/api:2.0")
	f.readyWith("s2", "r/api:1.0")
	ro := f.advance("Done: Done Failed")
	f.contains(ro.Targets[1].Message, "api runs r/api:1.0 in place of r/api:2.0")
	f.same(ro.Lacking, []string{"s2"})
	f.same(ro.Succeeded(), false)
}

func TestATargetThatIsRolledBackAfterItsWaveLacksTheChange(t *testing.T) {
	f := setSilos(t, 2)
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2}))
	f.advance("Running: Releasing Pending")
	f.ready("s1")
	f.advance("Running: Done Releasing")
	f.must(second(f.Rollback(f.Context(), "default", "s1", v1alpha1.RollbackRequest{})))
	f.ready("s2")
	ro := f.advance("Done: Failed Done")
	f.contains(ro.Targets[0].Message, "rolled back to revision 1")
	f.same(ro.Lacking, []string{"s1"})
}

func TestATargetThatHasTheChangeSetAsideLacksIt(t *testing.T) {
	f := setSilos(t, 2)
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.advance("Running: Releasing Pending")
	f.ready("s1")
	f.advance("Running: Done Releasing")
	f.must(second(f.Rollback(f.Context(), "default", "s1", v1alpha1.RollbackRequest{})))
	f.ready("s1")
	f.thaw(v1alpha1.ResumeRequest{Selection: v1alpha1.Selection{Environments: []string{"s1"}}, KeepAside: true})
	// Its overrides still have the change, and its newest revision is Ready.
	f.give("s1", "size", "3")
	f.ready("s1", "s2")
	f.contains(f.advance("Done: Failed Done").Targets[0].Message, "it runs version 1")
}

func TestARetryOfAPromotionChecksItsImages(t *testing.T) {
	f := setStage(t, imaged(""), env("dev", "parameters: {memory: large}"), env("prod", ""))
	f.readyWith("dev", "r/api:2.0")
	f.readyWith("prod", "r/api:1.0")
	f.promoted(false)
	for range 2 {
		f.conclude("prod", v1alpha1.PhaseTimedOut, v1alpha1.HealthUnknown)
		f.must(second(f.Retry(f.Context(), "default", "prod", service.RetryRequest{})))
	}
	f.readyWith("prod", "r/api:1.0")
	f.same(len(f.lacks("prod")), 1)
}
