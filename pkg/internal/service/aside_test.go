package service_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// duo is a stack whose components api and web have the given versions, and the tags a and b.
func duo(api, web string, further ...string) string {
	return document("Stack", "shop", fmt.Sprintf(`
  parameters: {a: {type: integer, default: 0, x-promote: true}, b: {type: integer, default: 0, x-promote: true}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {
    api: {helm: {source: charts, chart: api, version: %s.0.0, values: {tag: "${{ params.a }}"}}},
    web: {helm: {source: charts, chart: web, version: %s.0.0, values: {tag: "${{ params.b }}"}}}, %s}`,
		api, web, strings.Join(further, ", ")))
}

func labelledDev() string {
	return strings.Replace(env("dev", ""), "name: dev", "name: dev, labels: {stage: test}", 1)
}

var testStage = v1alpha1.Selection{Selector: "stage=test"}

// has checks dev's newest revision, as NAME:VERSION/TAG for each component, and what is set aside.
func (f stage) has(want, setAside string) {
	f.Helper()
	var got []string
	for _, c := range f.runs("dev").Components {
		var tag string
		if values := c.Helm.Release.Values; values != nil {
			tag = strings.Trim(string(values.Raw), `{}"tag:`)
		}
		got = append(got, fmt.Sprintf("%s:%.1s/%s", c.Name, c.Helm.Source.OCI.Reference.Tag, tag))
	}
	f.same(strings.Join(got, " "), want)
	f.same(fmt.Sprint(f.status(0).SetAside), "["+setAside+"]")
}

func (f stage) by(name string) stage {
	f.Session = f.svc.As(access.With(name, v1alpha1.RoleDeployer, "default"))
	return f
}

func (f stage) freeze(selection v1alpha1.Selection, reason string) {
	f.Helper()
	f.must(second(f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: selection, Reason: reason})))
}

func (f stage) thaw(request v1alpha1.ResumeRequest) v1alpha1.RevisionRef {
	f.Helper()
	result, err := f.Resume(f.Context(), "default", request)
	f.must(err)
	return result.Revisions[0]
}

// undoAndGoOn rolls dev back, and ends the hold, which leaves it as an automatic rollback does.
func (f stage) undoAndGoOn() {
	f.Helper()
	f.ready("dev")
	f.must(f.rollBack(0))
	f.ready("dev")
	f.same(f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev, KeepAside: true}).New, false)
}

func (f stage) heldBy(want string) {
	f.Helper()
	f.same(fmt.Sprint(f.status(0).Holds), "["+want+"]")
}

func TestAnUndoneChangeStaysAsideWhateverBroughtIt(t *testing.T) {
	const apiVersion = "the Stack's spec.components.api.helm.version"
	for name, test := range map[string]struct {
		spec           string
		change         func(stage)
		aside, brought string
	}{
		"set":         {"", func(f stage) { f.set("a=7") }, "spec.parameters.a", "api:1/7"},
		"apply":       {"", func(f stage) { f.put(env("dev", "parameters: {a: 7}")) }, "spec.parameters.a", "api:1/7"},
		"a new stack": {"", func(f stage) { f.put(duo("2", "1")) }, apiVersion, "api:2/0"},
		"a named version": {"stackVersion: 1", func(f stage) {
			f.put(duo("2", "1"), env("dev", "stackVersion: 2"))
		}, "spec.stackVersion", "api:2/0"},
		"promote": {"stackVersion: 1", func(f stage) {
			f.put(duo("2", "1"), env("qa", "parameters: {a: 7}"))
			f.ready("qa")
			f.must(second(f.Promote(f.Context(), "default", "dev", v1alpha1.PromoteRequest{From: "qa"})))
		}, "spec.parameters.a spec.stackVersion", "api:2/7"},
	} {
		for _, way := range []string{"retry", "resume"} {
			t.Run(name+" and "+way, func(t *testing.T) {
				f := setStage(t, duo("1", "1"), env("dev", test.spec))
				f.ready("dev")
				test.change(f)
				f.undoAndGoOn()
				f.has("api:1/0 web:1/0", test.aside)

				f.contains(f.set("b=2").Notice, "set aside", "stackbridge retry dev")
				f.has("api:1/0 web:1/2", test.aside)
				f.ready("dev")
				f.stands("4 Ready")
				f.same(f.status(2).Phase, v1alpha1.PhaseRolledBack)
				f.put(document("Cluster", "local", "tenants: [default], parameters: {region: eu}"))
				f.has("api:1/0 web:1/2", strings.Replace(test.aside, "spec.parameters.b ", "", 1))

				if way == "retry" {
					f.must(second(f.Retry(f.Context(), "default", "dev", service.RetryRequest{})))
				} else {
					f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev})
				}
				f.has(test.brought+" web:1/2", "")
			})
		}
	}
}

func TestALaterVersionOfTheStackLeavesOutWhatIsSetAside(t *testing.T) {
	f := setStage(t, duo("1", "1"))
	f.release(duo("1", "1") + env("dev", "") + env("other", ""))
	f.release(duo("2", "1"))
	f.rollDevBack()
	f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev, KeepAside: true})
	f.apply(duo("2", "1"), "dev:2 other:2")

	f.release(duo("2", "3"))
	f.deliver("other", false)
	f.has("api:1/0 web:3/0", "the Stack's spec.components.api.helm.version")
	// The same file again is still not out, and so its verdict is that of the undone revision.
	f.apply(duo("2", "3"), "dev:2 other:3")
	_, warnings := f.copies("dev", "other")
	f.contains(warnings, "left out are the fields of the stack that are set aside")
	f.ready("dev")
	f.fails(second(f.Promote(f.Context(), "default", "other", v1alpha1.PromoteRequest{From: "dev"})), service.ErrConflict,
		"not run all of version 3")

	f.put(duo("4", "3"))
	f.has("api:4/0 web:3/0", "")
}

func TestADiffShowsWhatWouldStayAside(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.put(duo("2", "1"), env("dev", "parameters: {a: 7}"))
	f.ready("dev")
	f.must(f.rollBack(0))
	f.ready("dev")
	check := func() {
		const apiVersion = "the Stack's spec.components.api.helm.version"
		for files, want := range map[string]string{
			duo("2", "1") + env("dev", "parameters: {a: 7}"): "[{{default dev} [" + apiVersion + " spec.parameters.a]}]",
			duo("2", "1") + env("dev", "parameters: {a: 8}"): "[{{default dev} [" + apiVersion + "]}]",
			duo("3", "1") + env("dev", "parameters: {a: 8}"): "[]",
			duo("3", "1") + env("dev", "parameters: {a: 7}"): "[{{default dev} [spec.parameters.a]}]",
			duo("3", "1"): "[{{default dev} [spec.parameters.a]}]",
		} {
			f.same(fmt.Sprint(f.preview(files).SetAside), want)
		}
	}
	check()
	f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev, KeepAside: true})
	check()
}

func TestADiffShowsAnOverrideThatWasRolledBack(t *testing.T) {
	files := duo("1", "1") + env("dev", "parameters: {a: 1}")
	f := setStage(t, files)
	f.set("a=2")
	f.ready("dev")
	f.set("a=1")
	f.undoAndGoOn()
	f.has("api:1/2 web:1/0", "spec.parameters.a")
	f.same(fmt.Sprint(f.preview(files).SetAside), "[{{default dev} [spec.parameters.a]}]")
}

func TestAnEditBringsAlongWhatItNeeds(t *testing.T) {
	const cache = "cache: {helm: {source: charts, chart: cache, version: 1.0.0}}"
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.put(duo("2", "1", cache))
	f.undoAndGoOn()
	f.put(duo("2", "1", cache, "zone: {dependsOn: [cache], helm: {source: charts, chart: zone, version: 1.0.0}}"))
	f.has("api:1/0 cache:1/ web:1/0 zone:1/", "the Stack's spec.components.api.helm.version")
}

func TestToSetAParameterAgainIsToAskForIt(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.set("a=7", "b=7")
	f.undoAndGoOn()
	f.same(f.set("a=7").New, true)
	f.has("api:1/7 web:1/0", "spec.parameters.b")
}

func TestAPromotionShipsAnUndoneChangeOnlyWithItsCorrection(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", "stackVersion: 1"))
	f.ready("dev")
	promote := func(a int) error {
		f.put(duo("2", "1"), env("qa", fmt.Sprintf("parameters: {a: %d}", a)))
		f.ready("qa")
		return second(f.Promote(f.Context(), "default", "dev", v1alpha1.PromoteRequest{From: "qa"}))
	}
	f.must(promote(7))
	f.undoAndGoOn()
	f.fails(promote(7), service.ErrConflict, "set aside", "spec.parameters.a")
	f.must(promote(8))
	f.has("api:2/8 web:1/0", "")
}

func TestAnUndonePinStaysAside(t *testing.T) {
	f := setStage(t, stackOf(folderOf("web")), env("dev", ""))
	f.pin("dev", "1")
	f.ready("dev")
	f.must(second(f.Retry(f.Context(), "default", "dev", service.RetryRequest{})))
	f.pin("dev", "2")
	f.undoAndGoOn()
	f.set("a=1")
	s := f.status(0)
	f.same(s.Pins[0].Resolved, strings.Repeat("1", 40))
	f.contains(fmt.Sprint(s.SetAside), "branch main", strings.Repeat("2", 40))

	f.must(second(f.Retry(f.Context(), "default", "dev", service.RetryRequest{})))
	s = f.status(0)
	f.same(fmt.Sprint(s.Pins[0].Resolved, s.SetAside), strings.Repeat("2", 40)+"[]")
}

func TestEndingOneHoldLeavesTheOthers(t *testing.T) {
	f := setStage(t, duo("1", "1"), labelledDev())
	f.ready("dev")
	f.set("a=7")
	f.ready("dev")
	f.by("alice").freeze(testStage, "holidays")
	f.by("alice").freeze(testStage, "holidays")
	f.must(second(f.by("bob").Rollback(f.Context(), "default", "dev", v1alpha1.RollbackRequest{Reason: "slow"})))
	f.ready("dev")
	f.by("carol").freeze(onlyDev, "incident")
	f.heldBy("by alice (holidays) by bob (slow) by carol (incident)")
	f.same(f.set("b=2").Suspended, true)
	why, err := f.Why(f.Context(), "default", "dev", 0)
	f.must(err)
	f.contains(why.Findings[1].Next, "correct what was rolled back first", "resume dev --hold 2 --keep-aside")

	f.contains(f.by("pipeline").thaw(v1alpha1.ResumeRequest{Selection: testStage}).Notice,
		"still suspended by bob (slow), and by carol (incident)")
	f.fails(second(f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyDev, Hold: 1})), service.ErrNotFound, "no hold 1")
	f.fails(second(f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: testStage, Hold: 2})), service.ErrInvalid,
		"exactly one")
	f.by("bob").thaw(v1alpha1.ResumeRequest{Selection: onlyDev, KeepAside: true})
	f.heldBy("by carol (incident)")
	f.stands("2 Suspended, 3 restores 1")

	f.by("carol").thaw(v1alpha1.ResumeRequest{Selection: onlyDev})
	f.has("api:1/0 web:1/2", "spec.parameters.a")
}

func TestWhatIsAskedBackWaitsForAFreeze(t *testing.T) {
	f := setStage(t, duo("1", "1"), labelledDev())
	f.ready("dev")
	f.set("a=7")
	f.ready("dev")
	f.freeze(onlyDev, "holidays")
	f.must(f.rollBack(0))
	f.ready("dev")
	f.same(f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev}).Suspended, true)
	f.heldBy("by tester (holidays)")
	f.has("api:1/0 web:1/0", "")
	f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev})
	f.has("api:1/7 web:1/0", "")
}

func TestARollbackThatHasStoredNothingStaysToo(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.set("a=7")
	f.undoAndGoOn()
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", "dev")
		f.must(err)
		return tx.SetAside(f.Context(), e, aside.State{})
	}))
	f.has("api:1/0 web:1/0", "spec.parameters.a")
	f.apply(duo("1", "1")+env("dev", ""), "dev:2")
	f.set("b=2")
	f.has("api:1/0 web:1/2", "spec.parameters.a")
}

func TestARepairCanLeaveWhatIsSetAside(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.set("a=7")
	f.undoAndGoOn()

	f.must(second(f.Retry(f.Context(), "default", "dev", service.RetryRequest{KeepAside: true})))
	f.has("api:1/0 web:1/0", "spec.parameters.a")
	f.must(second(f.Retry(f.Context(), "default", "dev", service.RetryRequest{})))
	f.has("api:1/7 web:1/0", "")
}

func TestARepeatedResumeEndsNobodyElsesHold(t *testing.T) {
	f := setStage(t, duo("1", "1"), labelledDev())
	f.by("alice").freeze(testStage, "holidays")
	f.by("alice").thaw(v1alpha1.ResumeRequest{Selection: onlyDev, Hold: 1})
	f.by("bob").freeze(onlyDev, "incident")

	f.fails(second(f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyDev, Hold: 1})), service.ErrNotFound, "no hold 1")
	f.contains(f.by("alice").thaw(v1alpha1.ResumeRequest{Selection: testStage}).Notice, "still suspended by bob")
	f.by("bob").thaw(v1alpha1.ResumeRequest{Selection: testStage})
	f.heldBy("")
}

func TestARequestForWhatRunsWaitsForTheRollback(t *testing.T) {
	f := setStage(t, duo("1", "1"), labelledDev())
	f.set("b=2")
	f.ready("dev")
	f.set("a=7")
	f.ready("dev")
	f.must(f.rollBack(0))
	f.ready("dev")
	f.freeze(testStage, "holidays")

	for _, ref := range []v1alpha1.RevisionRef{
		f.thaw(v1alpha1.ResumeRequest{Selection: testStage}),
		f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev, KeepAside: true}),
		f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev, KeepAside: true}),
		f.set("b=2"),
	} {
		f.same(fmt.Sprint(ref.Revision, ref.New, ref.Suspended), "4 false false")
		f.same(f.status(ref.Revision).Phase, v1alpha1.PhaseReady)
	}
	f.stands("3 RolledBack, 4 restores 2")
}

// withCache is duo with a further component, whose tag is the parameter c of the given schema.
func withCache(schema string) string {
	stack := duo("1", "1", `cache: {helm: {source: charts, chart: cache, version: 1.0.0, values: {tag: "${{ params.c }}"}}}`)
	return strings.Replace(stack, "parameters: {", "parameters: {c: {type: integer, "+schema+"}, ", 1)
}

func TestAParameterBringsBackTheChangeThatReadsIt(t *testing.T) {
	rewired := strings.Replace(strings.Replace(withCache("default: 7"), "params.c", "0", 1), "params.a", "params.c", 1)
	for name, test := range map[string]struct{ change, want string }{
		"a new component":      {withCache("default: 7"), "api:1/0 cache:1/8 web:1/2"},
		"a required parameter": {withCache("") + env("dev", "parameters: {c: 7}"), "api:1/0 cache:1/8 web:1/2"},
		"another wiring":       {rewired, "api:1/8 cache:1/0 web:1/2"},
	} {
		for way, correct := range map[string]func(stage){
			"set":   func(f stage) { f.set("c=8") },
			"apply": func(f stage) { f.put(env("dev", "parameters: {c: 8}")) },
		} {
			t.Run(name+" and "+way, func(t *testing.T) {
				f := setStage(t, duo("1", "1"), env("dev", ""))
				f.ready("dev")
				f.put(test.change)
				f.undoAndGoOn()
				f.contains(f.set("b=2").Notice, "the Stack's spec.components.cache")
				correct(f)
				f.has(test.want, "")
			})
		}
	}
}

// promoteWith has qa run the given parameters, and promotes it to dev.
func (f stage) promoteWith(parameters string) error {
	f.put(env("qa", "parameters: {"+parameters+"}"))
	f.ready("qa")
	return second(f.promote("qa", "dev", false))
}

func TestAPromotedDefaultCorrectsNothing(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.put(withCache("default: 7, x-promote: true"))
	f.undoAndGoOn()
	f.fails(f.promoteWith(""), service.ErrConflict, "set aside")
	f.must(f.promoteWith("c: 8"))
	f.has("api:1/0 cache:1/8 web:1/0", "")
}

func TestAPromotionNeedsOnlyWhatItCarries(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.put(env("dev", "components: {api: {helm: {values: {replicas: 9}}}}"))
	f.undoAndGoOn()
	f.must(f.promoteWith("a: 7"))
	f.has("api:1/7 web:1/0", "spec.components.api.helm.values.replicas")
}

func TestAnUnrelatedPromotionShipsNoValueThatWasUndoneByHand(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.must(f.promoteWith("a: 7, b: 2"))
	f.undoAndGoOn()
	f.fails(f.promoteWith("a: 7, b: 3"), service.ErrConflict, "rolled back there, in spec.parameters.a;", "stackbridge set dev")

	f.set("a=7")
	f.ready("dev")
	f.must(f.promoteWith("a: 7, b: 3"))
	f.has("api:1/7 web:1/3", "")
}

func TestARefreshNamesWhatStaysAside(t *testing.T) {
	f := setStage(t, duo("1", "1"), env("dev", ""))
	f.ready("dev")
	f.set("a=7")
	f.undoAndGoOn()

	// This does the controller's part, which finds nothing moved.
	ctx, stop := context.WithCancel(f.Context())
	defer stop()
	go func() {
		for wake.Pause(ctx, 50*time.Millisecond) {
			_ = f.store.Edit(ctx, func(tx *store.Tx) error {
				e, err := tx.Environment(ctx, "default", "dev")
				if err != nil {
					return err
				}
				pins.RefreshedStatus.Set(&e.Status.Features, e.Refresh.Until)
				return tx.SetStatus(ctx, e, e.Status)
			})
		}
	}()
	result, err := f.Refresh(ctx, "default", "dev")
	f.must(err)
	f.same(result.Revision.Revision, 3)
	f.contains(result.Revision.Notice, "set aside", "spec.parameters.a")
}

func TestAResumeFollowsABranchAlthoughAnEditHasBroughtBackAllThatWasAside(t *testing.T) {
	const cache = "cache: {helm: {source: charts, chart: cache, version: 1.0.0}}"
	const zone = "zone: {dependsOn: [cache], helm: {source: charts, chart: zone, version: 1.0.0}}"
	f := setStage(t, stackOf(folderOf("web")), env("dev", "updates: auto"))
	f.pin("dev", "1")
	f.ready("dev")
	f.put(stackOf(folderOf("web") + ", " + cache))
	f.undoAndGoOn()
	f.freeze(onlyDev, "incident")
	f.put(stackOf(folderOf("web") + ", " + cache + ", " + zone))

	moved := f.status(0).Pins[0].Pin
	moved.Resolved = strings.Repeat("2", 40)
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", "dev")
		f.must(err)
		pins.HeadsStatus.Set(&e.Status.Features, []pins.Head{{Pin: moved}})
		return tx.SetStatus(f.Context(), e, e.Status)
	}))
	f.thaw(v1alpha1.ResumeRequest{Selection: onlyDev, KeepAside: true})
	f.same(f.status(0).Pins[0].Resolved, moved.Resolved)
}
