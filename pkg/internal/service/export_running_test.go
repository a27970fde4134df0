package service_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// delivered gives the spec of each object that an environment is held to, but for those that only follow a reference.
func (f fixture) delivered(name string) map[engine.ID]string {
	specs := map[engine.ID]string{}
	f.must(f.store.View(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		plan, err := tx.Plan(f.Context(), e, e.Active)
		for _, n := range plan.Nodes {
			if !n.Tracker() {
				specs[n.ID] = string(n.Spec)
			}
		}
		return err
	}))
	return specs
}

// copies fails the test unless an export, applied elsewhere, has the named environments run what they run here.
func (f fixture) copies(names ...string) (steps []string, warnings string) {
	f.Helper()
	steps, warnings = f.exported("default")
	other := f.elsewhere()
	other.applyEach(steps...)
	for _, name := range names {
		other.deliver(name, false)
		if got, want := other.delivered(name), f.delivered(name); len(want) == 0 || !reflect.DeepEqual(got, want) {
			f.Errorf("the copy of %s runs\n%v\nwant\n%v", name, got, want)
		}
	}
	return steps, warnings
}

func (f fixture) rollDevBack() {
	f.Helper()
	_, err := f.Rollback(f.Context(), "default", "dev", v1alpha1.RollbackRequest{})
	f.must(err)
	f.deliver("dev", false)
}

func TestAnExportLeavesOutWhatWasRolledBack(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", "parameters: {a: 1}"))
	f.release(stackOf(chartOf("api", "2.0.0")) + env("dev", "parameters: {a: 2}"))
	f.rollDevBack()

	steps, warnings := f.copies("dev")
	f.contains(warnings, "runs revision 3, a rollback to revision 1; left out are version 2 of the stack, spec.parameters.a",
		"stack default/shop is exported at version 1")
	if len(steps) != 1 || strings.Contains(steps[0], "stackVersion") {
		t.Errorf("want one step whose Environment follows its Stack, got %s", steps)
	}
}

func TestAnExportLeavesOutWhatWaitsForASuspension(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", "") + env("awake", ""))
	set := func(value string) {
		_, err := f.Set(f.Context(), "default", "dev", v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{"a": []byte(value)}})
		f.must(err)
		f.deliver("dev", false)
	}
	set("5")
	_, err := f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: v1alpha1.Selection{Environments: []string{"dev"}}})
	f.must(err)
	set("6")
	f.release(stackOf(chartOf("api", "2.0.0")))
	f.deliver("awake", false)

	steps, warnings := f.copies("dev", "awake")
	f.contains(warnings, "default/dev runs revision 2; left out are version 2 of the stack, spec.parameters.a", "default/dev is suspended")
	if len(steps) != 2 || strings.Count(steps[1], `"stackVersion"`) != 1 || strings.Contains(warnings, "awake") {
		t.Errorf("want only dev held to a version, got %s with %q", steps, warnings)
	}
}

func TestAnExportLeavesOutWhatCannotBeRendered(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", ""))
	f.applyEach(strings.Replace(stackOf(chartOf("api", "2.0.0")), ", default: 0", "", 1))
	for range 2 {
		_, warnings := f.copies("dev")
		f.contains(warnings, "runs revision 1; left out are version 2 of the stack")
		f.deliver("dev", false)
	}
}

func TestAnExportOfARollbackKeepsTheGuardsThatAreStored(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", "ttl: 72h, updates: auto"))
	f.release(stackOf(chartOf("api", "2.0.0")) + env("dev", "protected: true, stackVersion: 2"))
	f.rollDevBack()

	steps, _ := f.copies("dev")
	last := steps[len(steps)-1]
	f.contains(last, `"protected":true`, `"stackVersion":1`)
	if strings.Contains(last, `"ttl"`) {
		t.Errorf("the copy would expire: %s", last)
	}
}

func TestAnExportWritesOutThePinsOfAnEnvironmentThatDoesNotFollow(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(folderOf("web")) + env("dev", ""))
	pin := f.status(0).Pins[0].Resolved
	steps, warnings := f.exported("default")
	f.contains(warnings, pin+"; its copy resolves that anew")
	if strings.Contains(steps[0], pin) {
		t.Errorf("the copy of an environment that follows a branch does not: %s", steps)
	}

	f.release(env("dev", "updates: manual"))
	steps, warnings = f.copies("dev")
	f.contains(steps[0], `"commit":"`+pin+`"`)
	f.contains(warnings, pin+"; that is written into its document", "until you remove spec.components.web.kustomize.ref")
}

func TestAnExportTellsOfAClusterThatChangedDuringASuspension(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", ""))
	_, err := f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: v1alpha1.Selection{Environments: []string{"dev"}}})
	f.must(err)
	f.applyEach(document("Cluster", "local", `tenants: ["*"], namespace: {quota: {pods: 7}}`))
	_, warnings := f.exported("default")
	f.contains(warnings, "older than a change of cluster local")
}

func TestAnExportGivesABareTTLItsUnit(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", "ttl: 1m"))
	f.overwrite("dev", `"1m"`, "120")
	steps, warnings := f.copies("dev")
	f.contains(steps[0], `"ttl":"120m"`)
	if warnings != "" {
		t.Errorf("it warns: %s", warnings)
	}
}

func TestAnExportWarnsOfWhatANewEnvironmentMayNotHave(t *testing.T) {
	for want, arrange := range map[string]func(fixture){
		"has a loan that apply will refuse: prod lends neither": func(f fixture) {
			f.applyEach(lendable("api", "db") + env("prod", "") + env("dev", "borrow: {from: prod, except: [api]}"))
			if _, warnings := f.exported("default"); warnings != "" {
				f.Errorf("while prod lends: %s", warnings)
			}
			f.applyEach(env("prod", "lend: false"))
		},
		"has access: cluster, which apply will refuse": func(f fixture) { f.oldClone() },
		"auth.password, which apply will refuse to commit to Git": func(f fixture) {
			given := "cluster: git, parameters: {x: " + madeUp + "}"
			f.applyEach(withLogin("", "") + viaGit + env("dev", given+", notSecret: [password]"))
			f.runs("dev")
			if _, warnings := f.exported("default"); warnings != "" {
				f.Errorf("while it is marked: %s", warnings)
			}
			f.applyEach(env("dev", given))
		},
	} {
		t.Run(want, func(t *testing.T) {
			f := setUp(t)
			arrange(f)
			steps, warnings := f.exported("default")
			f.contains(warnings, "environment default/dev has", want)
			if _, err := f.elsewhere().try(steps[0], false); err == nil || strings.Contains(warnings, madeUp) {
				t.Errorf("want a refusal and no secret, got %v after %q", err, warnings)
			}
		})
	}
}
