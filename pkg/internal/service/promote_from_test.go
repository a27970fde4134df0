package service_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/promotion"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func after(name, source, spec string) string {
	return env(name, "stackVersion: 1, promoteFrom: {environment: "+source+"}, "+spec)
}

// setPipeline has dev, staging and prod Ready with the same, and no loop: tests call flow.
func setPipeline(t *testing.T, more ...string) stage {
	f := setStage(t, promotable(taggedAPI), env("dev", ""), after("staging", "dev", ""), after("prod", "staging", ""))
	f.ready("dev", "staging", "prod")
	if len(more) > 0 {
		f.put(more...)
	}
	f.flow()
	return f
}

func (f stage) flow() {
	f.Helper()
	f.must(second(promotion.Controller{Store: f.store, Service: f.svc}.Reconcile(f.Context())))
}

func (f stage) statusOf(name string) *v1alpha1.EnvironmentStatus {
	f.Helper()
	status, err := f.Status(f.Context(), service.StatusRequest{Tenant: "default", Name: name})
	f.must(err)
	return status
}

// shows takes a step, and checks what an environment then says of its promotion.
func (f stage) shows(name string, wants ...string) {
	f.Helper()
	f.flow()
	f.contains(f.statusOf(name).Promotion.String(), wants...)
}

// goOn ends a hold, and leaves what is set aside.
func (f stage) goOn(name string) {
	f.Helper()
	request := v1alpha1.ResumeRequest{Selection: v1alpha1.Selection{Environments: []string{name}}, KeepAside: true}
	f.must(second(f.Resume(f.Context(), "default", request)))
}

// reach has a new tag go from dev to staging, and get Ready there.
func (f stage) reach(tag string) {
	f.Helper()
	f.tag("dev", tag)
	f.flow()
	f.runsTag("staging", tag)
	f.ready("staging")
}

func TestARevisionGoesFromStageToStageByItself(t *testing.T) {
	f := setPipeline(t)
	f.same(f.statusOf("prod").RequestedRevision, 1)
	f.give("dev", "tag", `"v2"`)
	f.shows("staging", "is UpToDate")
	f.conclude("dev", v1alpha1.PhaseReady, v1alpha1.HealthDegraded)
	f.shows("staging", "of revision 2 from dev is Waiting: the health of dev is Degraded")
	f.ready("dev")
	f.flow()
	f.runsTag("staging", "v2")
	f.flow()
	f.runsTag("prod", "1.10")
	f.ready("staging")

	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			replica := promotion.Controller{Store: f.store, Service: service.New(f.store, service.Options{})}
			if _, err := replica.Reconcile(f.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()
	history, err := f.History(f.Context(), "default", "prod", v1alpha1.HistoryOptions{})
	f.must(err)
	f.same(len(history.Items), 2)
	f.same(history.Items[0].RequestedBy+": "+history.Items[0].Reason, "controller: promoted from revision 2 of staging")
	f.same(f.overrides("prod"), `parameters.tag="v2"`)

	// At rest, a step changes nothing.
	f.ready("prod")
	f.flow()
	cursor := f.statusOf("prod").Cursor
	f.flow()
	f.same(f.statusOf("prod").Cursor, cursor)
}

func TestASoakCountsOnlyTimeInWhichTheClusterWasSeen(t *testing.T) {
	f := setPipeline(t)
	f.put(env("staging", "stackVersion: 1, promoteFrom: {environment: dev, soak: 1ms}"))
	f.same(f.statusOf("staging").RequestedRevision, 1)
	f.tag("dev", "v2")
	f.shows("staging", "of revision 2 from dev is Soaking until")
	f.shows("staging", "Soaking")

	lease, err := f.store.Acquire(f.Context(), "local", "test", time.Hour)
	f.must(err)
	f.must(lease.Report(f.Context(), store.Connectivity{Reachable: true}))
	lease.Saw(store.Stretch{Since: time.Now().Add(-time.Hour), Until: time.Now().Add(time.Hour)})
	f.must(lease.Renew(f.Context(), time.Hour))
	f.shows("staging", "UpToDate")
	f.runsTag("staging", "v2")
}

func TestABusyTargetGetsTheNewestOnceItIsFree(t *testing.T) {
	f := setPipeline(t)
	f.tag("dev", "v2")
	f.flow()
	f.tag("dev", "v3")
	f.tag("dev", "v4")
	f.shows("staging", "of revision 4 from dev is Waiting: it follows revision 2 of staging, which is Progressing")
	f.ready("staging")
	f.hold("staging")
	f.shows("staging", "Waiting", "suspended by tester", "stackbridge resume staging")
	f.same(f.overrides("staging"), `parameters.tag="v2"`)
	f.goOn("staging")
	f.flow()
	f.runsTag("staging", "v4")
}

func TestWhatWasRolledBackAnywhereGoesNoFurther(t *testing.T) {
	for _, where := range []string{"dev", "staging", "sibling"} {
		t.Run(where, func(t *testing.T) {
			f := setPipeline(t, after("sibling", "staging", ""), env("outsider", ""))
			f.ready("sibling", "outsider")
			f.hold("prod")
			f.reach("bad")
			f.flow()
			f.ready("sibling")
			f.undoLast(where)
			f.goOn(where)
			f.goOn("prod")
			f.flow()
			f.runsTag("prod", "1.10")
			if where != "staging" {
				f.shows("prod", "Blocked", "was rolled back in "+where+", as revision 2", "promote staging prod --revision 2")
			}

			// Another revision of the source that still has the change is no better.
			f.give("dev", "size", "2")
			f.ready("dev")
			f.flow()
			f.runsTag(where, "1.10")
			f.runsTag("prod", "1.10")

			f.ready("staging")
			f.flow()
			f.ready("prod", "sibling")
			f.tag("outsider", "good")
			f.undoLast("outsider")
			f.reach("good")
			f.flow()
			f.runsTag("prod", "good")
			f.runsTag("sibling", "good")
		})
	}
}

func TestARollbackThatIsTakenBackLetsTheChangeGoOn(t *testing.T) {
	f := setPipeline(t)
	f.hold("prod")
	f.reach("v2")
	f.undoLast("dev")
	f.goOn("prod")
	f.shows("prod", "Blocked")
	f.must(second(f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: v1alpha1.Selection{Environments: []string{"dev"}}})))
	f.ready("dev")
	f.flow()
	f.runsTag("prod", "v2")
}

func TestACorrectionOfAPartOfWhatWasRolledBackGetsThrough(t *testing.T) {
	f := setStage(t, pair("version: 1.0.0", "version: 1.0.0"), env("dev", ""), after("prod", "dev", ""))
	f.ready("dev", "prod")
	next := func(parameters string) {
		f.put(env("dev", "parameters: {"+parameters+"}"))
		f.ready("dev")
		f.flow()
	}
	next("apiTag: bad, webTag: b")
	f.ready("prod")
	f.undoLast("prod")
	f.goOn("prod")
	next("apiTag: bad, webTag: b, shared: b")
	f.shows("prod", "of revision 3 from dev is Blocked")
	next("apiTag: good, webTag: b, shared: b")
	f.same(f.statusOf("prod").SetAside, []v1alpha1.SetAside(nil))
	f.same(string(f.runs("prod").Components[1].Helm.Release.Values.Raw), `{"both":"b","tag":"b"}`)
}

func TestNoHotfixIsUndoneUnasked(t *testing.T) {
	f := setPipeline(t)
	f.reach("v2")
	f.tag("staging", "fix")
	f.tag("dev", "v3")
	f.shows("staging", "of revision 3 from dev is Blocked", "would undo a hotfix", "--undo-hotfix", "promote dev staging --revision 3")
	f.runsTag("staging", "fix")
	f.tag("dev", "fix")
	f.reach("v4")

	// The source has had this value, but it was set to get away from the one that the source still has.
	f.tag("staging", "v2")
	f.give("dev", "size", "2")
	f.ready("dev")
	f.shows("staging", "would undo a hotfix")
	f.reach("v5")
}

func TestNoOlderRevisionFollowsAPromotionByHand(t *testing.T) {
	f := setPipeline(t)
	f.put(env("staging", "stackVersion: 1, promoteFrom: {environment: dev, soak: 1h}"))
	f.tag("dev", "v2")
	f.tag("dev", "v3")
	f.shows("staging", "of revision 2 from dev is Soaking")
	f.must(second(f.promote("dev", "staging", false)))
	f.shows("staging", "UpToDate")
}

func TestASourceMayBeMissing(t *testing.T) {
	f := setPipeline(t)
	result, err := f.try(after("prod", "stagin", ""), false)
	f.must(err)
	f.contains(result.Revisions[0].Notice, `did you mean "staging"?`)
	f.same(result.Revisions[0].New, false)
	f.shows("prod", "Blocked: nothing is promoted until environment stagin is applied")
	f.put(env("stagin", "parameters: {tag: late}"))
	f.ready("stagin")
	f.flow()
	f.runsTag("prod", "late")

	f.must(f.Delete(f.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "stagin"}, ""))
	f.shows("prod", "Blocked")
	f.runsTag("prod", "late")
	f.put(env("prod", "stackVersion: 1"))
	f.same(f.statusOf("prod").Promotion, (*v1alpha1.PromotionStatus)(nil))
}

func TestTheFirstPromotionPinsAFollower(t *testing.T) {
	f := setPipeline(t)
	result, err := f.try(env("follower", "promoteFrom: {environment: dev}"), false)
	f.must(err)
	f.contains(result.Revisions[0].Notice, "without spec.stackVersion")
	f.ready("follower")
	f.flow()
	f.same(f.overrides("follower"), "stackVersion=1")
}

func TestBadPromoteFromIsRefusedAtApply(t *testing.T) {
	f := setPipeline(t, strings.Replace(promotable(taggedAPI), "shop", "blog", 1), document("Environment", "blog", "stack: blog"))
	for text, want := range map[string]string{
		after("dev", "dev", ""):                               "cannot be promoted from itself",
		after("dev", "prod", ""):                              "cycle of promotions: dev from prod from staging from dev; remove",
		after("a", "b", "") + after("b", "a", ""):             "cycle of promotions: a from b from a",
		after("prod", "blog", ""):                             "blog runs stack blog; name an environment of stack shop",
		after("prod", "dev", "overrides: refuse"):             "remove this, or overrides: refuse",
		after("prod", "Dev!", ""):                             "environment",
		env("prod", "promoteFrom: {soak: 1h}"):                "environment",
		env("prod", "promoteFrom: {environment: a, soak: x}"): "is not a duration",
	} {
		f.refuse(text, "all.yaml:4", "spec.promoteFrom", want)
	}
	f.same(f.statusOf("prod").Promotion.From, "staging")
}

func TestPromoteFromOutlastsARollbackButNotAClone(t *testing.T) {
	f := setPipeline(t)
	f.put(env("prod", "stackVersion: 1, parameters: {size: 2}, promoteFrom: {environment: dev, soak: 0}"))
	f.ready("prod")
	f.undoLast("prod")
	f.same(fmt.Sprint(f.statusOf("prod").Promotion.From, len(f.statusOf("prod").SetAside)), "dev1")
	f.must(second(f.Clone(f.Context(), "default", "preview", v1alpha1.CloneRequest{From: "staging"})))
	f.same(f.statusOf("preview").Promotion, (*v1alpha1.PromotionStatus)(nil))
}

func TestNothingIsPromotedAfterAnUnconfirmedRestore(t *testing.T) {
	f, take := setBackup(t)
	f.put(promotable(taggedAPI), env("dev", "parameters: {tag: v2}"), after("prod", "dev", ""))
	f.ready("dev", "prod")
	backup := take()
	f.hold("prod")
	backup.Rewind()
	f.flow()
	f.same(f.overrides("prod"), "")
	f.must(f.confirmRestore(v1alpha1.ConfirmRestoreRequest{}))
	f.flow()
	f.runsTag("prod", "v2")
}
