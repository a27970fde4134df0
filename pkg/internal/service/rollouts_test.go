package service_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/rollout"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func silo(name, spec string) string {
	return strings.Replace(env(name, spec), "}", ", labels: {tier: silo}}", 1)
}

func release(version string) string {
	return promotable(`api: {helm: {source: public, chart: api, version: ` + version + `}}, web: {kustomize: {source: deploy}}`)
}

// setSilos has silos s1 and so on at version 1, dev at version 2, and no loop: tests call advance.
func setSilos(t *testing.T, n int) stage {
	f := setStage(t, release("1.0.0"))
	for i := range n {
		name := fmt.Sprint("s", i+1)
		f.put(silo(name, "stackVersion: 1"))
		f.pin(name, "1")
		f.ready(name)
	}
	f.put(release("2.0.0"), env("dev", ""))
	f.pin("dev", "2")
	f.ready("dev")
	return f
}

func (f stage) start(request v1alpha1.RolloutRequest) (v1alpha1.Rollout, error) {
	if request.Environments == nil {
		request.Selector = cmp.Or(request.Selector, "tier=silo")
	}
	request.Soak = cmp.Or(request.Soak, "0")
	return f.StartRollout(f.Context(), "default", request)
}

func (f stage) ok(ro v1alpha1.Rollout, err error) v1alpha1.Rollout {
	f.Helper()
	f.must(err)
	return ro
}

func failure(_ v1alpha1.Rollout, err error) error { return err }

func (f fixture) rollouts() rollout.Controller {
	return rollout.Controller{Store: f.store, Service: f.svc}
}

// advance takes a step, and checks the phases of the current rollout and its targets.
func (f stage) advance(want string) v1alpha1.Rollout {
	f.Helper()
	_, err := f.rollouts().Reconcile(f.Context())
	f.must(err)
	ro := f.ok(f.Rollout(f.Context(), "default", "current", "", 0))
	got := []string{string(ro.Phase) + ":"}
	for _, t := range ro.Targets {
		got = append(got, string(t.Phase))
	}
	f.same(strings.Join(got, " "), want)
	return ro
}

func (f stage) undo() (v1alpha1.Rollout, error) {
	return f.UndoRollout(f.Context(), "default", "1", v1alpha1.UndoRolloutRequest{})
}

func TestReplicasTogetherKeepTheCap(t *testing.T) {
	f := setSilos(t, 5)
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2, Waves: "100%", Concurrency: 2}))
	var replicas sync.WaitGroup
	for range 6 {
		replicas.Go(func() {
			replica := rollout.Controller{Store: f.store, Service: service.New(f.store, service.Options{})}
			if _, err := replica.Reconcile(f.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()
	f.advance("Running: Releasing Releasing Pending Pending Pending")
	f.same(f.overrides("s2")+"|"+f.overrides("s3"), "stackVersion=2|")
}

func TestHaltedRolloutGoesOnAfterARepair(t *testing.T) {
	f := setSilos(t, 2)
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2, Name: "spring"}))
	resume := func() (v1alpha1.Rollout, error) {
		return f.ResumeRollout(f.Context(), "default", "spring", v1alpha1.ResumeRolloutRequest{})
	}
	f.ok(f.PauseRollout(f.Context(), "default", "1"))
	f.advance("Paused: Pending Pending")
	f.ok(resume())
	f.conclude("s1", v1alpha1.PhaseFailed, v1alpha1.HealthHealthy)
	f.contains(f.advance("Halted: Failed Pending").Targets[0].Message, "revision 2 is Failed")
	f.fails(failure(resume()), service.ErrConflict, "would at once be Halted", "failed: s1")
	f.fails(failure(f.start(v1alpha1.RolloutRequest{StackVersion: 1})), service.ErrConflict, "s1 is a target of rollout 1",
		"rollout abort 1")

	_, err := f.Retry(f.Context(), "default", "s1", service.RetryRequest{})
	f.must(err)
	f.ready("s1")
	f.ok(resume())
	f.ready("s2")
	f.advance("Done: Done Done")
	f.fails(failure(f.AbortRollout(f.Context(), "default", "1")), service.ErrConflict, "is Done already")
	f.fails(failure(f.start(v1alpha1.RolloutRequest{StackVersion: 1, Name: "spring"})), service.ErrConflict, "has the name spring")

	page, err := f.Events(f.Context(), service.EventFilter{Tenant: "default", Kind: v1alpha1.KindRollout, Limit: 10})
	f.must(err)
	var story []string
	for _, e := range slices.Backward(page.Items) {
		story = append(story, e.Actor+" "+e.Action)
	}
	f.same(strings.Join(story, ", "), "tester start, tester pause, tester resume, controller conclude, tester resume, controller conclude")
}

func TestWhatBecomesOfATargetUnderWay(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile     func(stage)
		want, message string
	}{
		"superseded with the change": {func(f stage) { f.give("s1", "size", "3"); f.ready("s1") }, "Running: Soaking Pending", ""},
		"its document takes the change": {
			func(f stage) { f.put(silo("s1", "stackVersion: 2")); f.ready("s1") }, "Running: Soaking Pending", "",
		},
		"superseded without it": {func(f stage) { f.put(silo("s1", "")) }, "Halted: Failed Pending", "stackVersion has been changed since"},
		"Degraded": {
			func(f stage) { f.conclude("s1", v1alpha1.PhaseReady, v1alpha1.HealthDegraded) }, "Halted: Failed Pending", "Degraded",
		},
		"rolled back": {func(f stage) {
			f.ready("s1")
			_, err := f.Rollback(f.Context(), "default", "s1", v1alpha1.RollbackRequest{})
			f.must(err)
		}, "Halted: Failed Pending", "rolled back to revision 1"},
		"deleted": {func(f stage) {
			f.must(f.Delete(f.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "s1"}, ""))
		}, "Running: Skipped Releasing", "deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setSilos(t, 2)
			f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2, Soak: "1h"}))
			f.advance("Running: Releasing Pending")
			test.meanwhile(f)
			f.contains(f.advance(test.want).Targets[0].Message, test.message)
		})
	}
}

func TestWhatBecomesOfATargetAtItsTurn(t *testing.T) {
	f := setSilos(t, 3)
	f.put(promotable(`web: {kustomize: {source: deploy}}`), silo("s3", "stackVersion: 3"))
	f.ready("s3")
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 3, MaxFailures: 1}))
	f.hold("s1")
	f.put(silo("s2", "stackVersion: 1, components: {api: {helm: {version: 1.5.0}}}"), silo("s4", "stackVersion: 1"))
	f.contains(f.advance("Running: Skipped Failed Pending").Targets[1].Message, "cannot take the change", "components.api")
	f.same(f.advance("Running: Skipped Failed Releasing").Targets[2].Revision, 2)
	f.advance("Done: Skipped Failed Done")
	f.same(f.overrides("s1")+f.overrides("s2")+f.overrides("s4"), "")
}

func TestRolloutCarriesWhatWasTestedAtItsStart(t *testing.T) {
	f := setSilos(t, 1)
	f.put(silo("dev", ""))
	f.ready("dev")
	tested := f.runs("dev").Versions()
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.put(release("3.0.0"))
	f.advance("Running: Releasing")
	f.same(f.runs("s1").Versions(), tested)
}

func TestVersionDropsOnlyThePromotedVersionsThatItChanges(t *testing.T) {
	f := setStage(t, release("1.x"), env("dev", ""), silo("prod", "stackVersion: 1"))
	f.pin("dev", "7")
	f.ready("dev")
	f.promoted(false)
	f.put(release("2.0.0"))
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2}))
	f.advance("Running: Releasing")
	versions := f.runs("prod").Versions()
	f.same(versions["api"].Version+" "+versions["web"].Ref.Commit, "2.0.0 "+strings.Repeat("7", 40))
}

func TestUndoRestoresWhatNobodyHasChangedSince(t *testing.T) {
	f := setSilos(t, 4)
	f.give("s1", "tag", `"before"`)
	before := f.runs("s1").Versions()
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev", Waves: "100%", Concurrency: 1, UndoHotfix: true}))
	f.fails(failure(f.undo()), service.ErrConflict, "nothing to undo")
	f.advance("Running: Releasing Pending Pending Pending")
	f.ready("s1")
	f.advance("Running: Soaking Releasing Pending Pending")
	f.give("s1", "size", "5")
	f.give("s2", "tag", `"hotfix"`)

	f.same(f.ok(f.undo()).Targets[0].Environment, "s2")
	f.same(f.ok(f.Rollout(f.Context(), "default", "1", "", 0)).Phase, v1alpha1.RolloutAborted)
	f.advance("Running: Releasing Pending")
	f.ready("s2")
	f.advance("Running: Soaking Releasing")
	f.ready("s1")
	f.advance("Done: Done Done")
	f.same(f.overrides("s1"), `parameters.size=5 parameters.tag="before"`)
	f.same(f.overrides("s2"), `parameters.tag="hotfix"`)
	f.same(f.runs("s1").Versions(), before)
	f.fails(failure(f.undo()), service.ErrConflict, "nothing to undo")
}

func TestUndoTakesAPromotionThatUnsetHasUncovered(t *testing.T) {
	f := setSilos(t, 1)
	_, err := f.Promote(f.Context(), "default", "s1", v1alpha1.PromoteRequest{From: "dev"})
	f.must(err)
	f.give("s1", "tag", `"hotfix"`)
	f.ready("s1")
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 1, Waves: "100%"}))
	f.advance("Running: Releasing")
	_, err = f.Unset(f.Context(), "default", "s1", v1alpha1.UnsetRequest{Fields: []string{"tag"}})
	f.must(err)
	f.ok(f.undo())
}

func TestUndoAfterARollbackByHandKeepsResumeFromReleasingTheChange(t *testing.T) {
	f := setSilos(t, 1)
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2}))
	f.advance("Running: Releasing")
	_, err := f.Rollback(f.Context(), "default", "s1", v1alpha1.RollbackRequest{})
	f.must(err)
	f.ok(f.undo())
	f.contains(f.advance("Running: Done").Targets[0].Message, "waits for the suspension")
	f.advance("Done: Done")
	_, err = f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: v1alpha1.Selection{Selector: "tier=silo"}})
	f.must(err)
	f.same(f.runs("s1").Versions()["api"].Version, "1.0.0")
}

func TestBadRolloutStartsNothing(t *testing.T) {
	f := setSilos(t, 2)
	f.put(strings.Replace(release("1.0.0"), "shop", "blog", 1), document("Environment", "blog", "stack: blog"),
		strings.Replace(release("3.0.0"), `default: "1.10", `, "", 1))
	for want, request := range map[string]v1alpha1.RolloutRequest{
		"give either a version":     {StackVersion: 2, From: "dev"},
		"has no version 9":          {StackVersion: 9},
		"s1 cannot take the change": {StackVersion: 3},
		"of dev is Progressing":     {From: "dev"},
		"only s1 is selected":       {From: "s1", Selection: v1alpha1.Selection{Environments: []string{"s1"}}},
		"to one stack":              {StackVersion: 1, Selection: v1alpha1.Selection{Selector: "tier!=x"}},
		"has the labels tier=x":     {StackVersion: 1, Selection: v1alpha1.Selection{Selector: "tier=x"}},
		"no larger":                 {StackVersion: 2, Waves: "2,1"},
		"is not a duration":         {StackVersion: 2, Soak: "long"},
		"stand for another":         {StackVersion: 2, Name: "12"},
		"concurrency must be":       {StackVersion: 2, Concurrency: -1},
		"most failures must be":     {StackVersion: 2, MaxFailures: -1},
	} {
		f.contains(fmt.Sprint(failure(f.start(request))), want)
	}
	f.same(f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2, DryRun: true})).Waves, []int{1, 2})
	f.fails(failure(f.Rollout(f.Context(), "default", "current", "", 0)), service.ErrNotFound, "has no rollouts")

	for _, name := range []string{"s1", "s2"} {
		f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2, Selection: v1alpha1.Selection{Environments: []string{name}}}))
	}
	f.fails(failure(f.AbortRollout(f.Context(), "default", "current")), service.ErrConflict, "2 rollouts are unfinished")
}

func TestATargetThatIsRepairedWithAnotherVersionHasNotPassed(t *testing.T) {
	f := setSilos(t, 2)
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev"}))
	f.advance("Running: Releasing Pending")
	f.put(silo("s1", "stackVersion: 1, components: {api: {helm: {version: 1.0.0}}}"))
	f.ready("s1")
	f.contains(f.advance("Halted: Failed Pending").Targets[0].Message, "api no longer reads what was tested")
}

func TestAChangeBeforeItsTurnIsKeptAndSpendsTheBudgetAtOnce(t *testing.T) {
	f := setSilos(t, 3)
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev", Waves: "100%"}))
	f.put(silo("s1", "stackVersion: 2"))
	f.give("s2", "tag", `"hotfix"`)
	f.contains(f.advance("Halted: Releasing Failed Pending").Targets[1].Message, "parameters.tag has been changed since")
	f.same(f.overrides("s2")+f.overrides("s3"), `parameters.tag="hotfix"`)
}

func TestUndoRestoresWhomItCan(t *testing.T) {
	f := setSilos(t, 2)
	f.ok(f.start(v1alpha1.RolloutRequest{From: "dev", Waves: "100%"}))
	f.advance("Running: Releasing Releasing")
	f.put(release("3.0.0"))
	f.ready("dev")
	f.must(second(f.Promote(f.Context(), "default", "s1", v1alpha1.PromoteRequest{From: "dev"})))
	promoted := f.overrides("s1")

	f.ok(f.undo())
	f.contains(f.advance("Running: Failed Releasing").Targets[0].Message, "a later promote")
	f.same(f.overrides("s1")+"|"+f.overrides("s2"), promoted+"|")
}

func TestUndoPutsNoOverrideOverALaterDocument(t *testing.T) {
	f := setStage(t, release("1.x"), env("dev", ""), silo("prod", "stackVersion: 1"))
	f.pin("dev", "7")
	f.ready("dev")
	f.promoted(false)
	f.put(release("2.0.0"))
	f.contains(fmt.Sprint(f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2})).Targets[0].Left),
		"components.api.helm.version is dropped")
	f.advance("Running: Releasing")
	f.put(silo("prod", "stackVersion: 1, components: {api: {helm: {version: 2.0.1}}}"))
	f.ok(f.undo())
	f.advance("Running: Releasing")
	f.same(f.runs("prod").Versions()["api"].Version, "2.0.1")
}

func TestANewImageKeepsAPromotedCommit(t *testing.T) {
	f := setStage(t, release("1.0.0"), env("dev", ""), silo("prod", "stackVersion: 1"))
	f.pin("dev", "7")
	f.ready("dev")
	f.promoted(false)
	f.put(strings.Replace(release("1.0.0"), "source: deploy}", "source: deploy, images: {web: {newTag: v2}}}", 1))
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2}))
	f.advance("Running: Releasing")
	web := f.runs("prod").Versions()["web"]
	f.same(web.Ref.Commit+" "+web.Images["web"].NewTag, strings.Repeat("7", 40)+" v2")
}
