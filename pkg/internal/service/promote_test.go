package service_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// stage is a fixture whose cluster is watched, and whose tests play the controller.
type stage struct{ fixture }

func setStage(t *testing.T, documents ...string) stage {
	f := stage{setUp(t)}
	lease, err := f.store.Acquire(f.Context(), "local", "test", time.Hour)
	f.must(err)
	f.must(lease.Report(f.Context(), store.Connectivity{Reachable: true}))
	f.put(documents...)
	return f
}

func (f stage) put(documents ...string) {
	f.Helper()
	_, err := f.try(strings.Join(documents, ""), false)
	f.must(err)
}

// with runs do on an environment and the model of its newest revision.
func (f stage) with(name string, do func(*store.Tx, store.Environment, store.Revision, *model.Resolved)) {
	f.Helper()
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		revision, err := tx.Revision(f.Context(), e, e.Latest)
		f.must(err)
		in, err := tx.Inputs(f.Context(), e, e.Latest)
		f.must(err)
		resolved, err := resolve.Model(revision, in)
		f.must(err)
		do(tx, e, revision, resolved)
		return nil
	}))
}

// conclude gives the newest revision its verdict.
func (f stage) conclude(name string, phase v1alpha1.Phase, health v1alpha1.Health) {
	f.Helper()
	f.with(name, func(tx *store.Tx, e store.Environment, _ store.Revision, _ *model.Resolved) {
		state := engine.State{Phase: phase, FinishedAt: time.Now()}
		if phase == v1alpha1.PhaseReady {
			state.ReadyAt = state.FinishedAt
		}
		f.must(tx.Activate(f.Context(), e, e.Latest, engine.Plan{}, time.Now()))
		f.must(tx.SetState(f.Context(), e, e.Latest, state))
		f.must(tx.SetStatus(f.Context(), e, store.Status{Revision: e.Latest, Report: engine.Report{Health: health}}))
	})
}

func (f stage) ready(names ...string) {
	f.Helper()
	for _, name := range names {
		f.conclude(name, v1alpha1.PhaseReady, v1alpha1.HealthHealthy)
	}
}

// pin resolves each floating reference to something that ends in digit.
func (f stage) pin(name, digit string) {
	f.with(name, func(tx *store.Tx, e store.Environment, _ store.Revision, resolved *model.Resolved) {
		pins := []v1alpha1.Pin{}
		for _, c := range resolved.Components {
			switch ref, _ := c.Floating(); {
			case ref.Branch != "":
				pins = append(pins, v1alpha1.Pin{FloatingRef: ref, Resolved: strings.Repeat(digit, 40)})
			case ref.Tag != "":
				pins = append(pins, v1alpha1.Pin{FloatingRef: ref, Resolved: "sha256:" + strings.Repeat(digit, 64)})
			case ref.Range != "":
				pins = append(pins, v1alpha1.Pin{FloatingRef: ref, Resolved: "1.0." + digit})
			}
		}
		f.must(tx.Pin(f.Context(), e, e.Latest, pins, engine.Plan{}))
	})
}

// runs gives the components of the newest revision, with its pins.
func (f stage) runs(name string) (pinned *model.Resolved) {
	f.with(name, func(_ *store.Tx, _ store.Environment, r store.Revision, resolved *model.Resolved) {
		pinned = resolved.Pinned(r.Pins)
	})
	return pinned
}

func (f stage) overrides(name string) string {
	var fields []string
	f.with(name, func(_ *store.Tx, e store.Environment, _ store.Revision, _ *model.Resolved) {
		for _, o := range e.Overrides {
			fields = append(fields, fmt.Sprintf("%s=%s", o.Field(), o.Value))
		}
	})
	return strings.Join(fields, " ")
}

func (f stage) same(got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func (f stage) give(name, parameter, value string) {
	f.Helper()
	_, err := f.Set(f.Context(), "default", name,
		v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{parameter: v1alpha1.Value(value)}})
	f.must(err)
}

func (f stage) promote(from, to string, dryRun bool) (v1alpha1.PromoteResult, error) {
	return f.Promote(f.Context(), "default", to, v1alpha1.PromoteRequest{From: from, ChangeOptions: v1alpha1.ChangeOptions{DryRun: dryRun}})
}

func (f stage) promoted(dryRun bool) v1alpha1.PromoteResult {
	f.Helper()
	result, err := f.promote("dev", "prod", dryRun)
	f.must(err)
	return result
}

func promotable(components string) string {
	return document("Stack", "shop", `
  parameters: {tag: {type: string, default: "1.10", x-promote: true}, size: {type: integer, default: 1, x-promote: false}},
  sources: {
    charts: {oci: {url: "oci://dev.example.com/charts"}}, public: {helmRepository: {url: "https://charts.example.com"}},
    deploy: {git: {url: "https://git.example.com/deploy", ref: {branch: main}}}},
  components: {`+components+`}`)
}

func TestPromoteCarriesEveryKindOfVersion(t *testing.T) {
	f := setStage(t, promotable(`
    range: {helm: {source: charts, chart: a, version: 1.x}},
    latest: {helm: {source: charts, chart: b, version: latest}},
    semver: {helm: {source: charts, chart: c, ref: {semver: 1.x}}},
    repo: {helm: {source: public, chart: d, version: "*"}},
    fixed: {helm: {source: public, chart: e, version: 2.0.0, values: {tag: "${{ params.tag }}", size: "${{ params.size }}"}}},
    git: {helm: {source: deploy, chart: ./f, ref: {branch: charts}}},
    tags: {kustomize: {source: deploy, ref: {semver: 1.x}}},
    artifact: {kustomize: {source: charts, ref: {tag: edge}}},
    images: {kustomize: {source: deploy, images: {example.com/web: {newTag: v1}}}}`),
		env("dev", `parameters: {size: 2}, components: {images: {kustomize: {images: {example.com/web: {newTag: v2}}}}}`),
		env("prod", `parameters: {tag: old, size: 9}, sources: {charts: {oci: {url: "oci://prod.example.com/mirror"}}},
  components: {images: {kustomize: {images: {example.com/web: {newName: prod.example.com/web,
    digest: "sha256:`+strings.Repeat("0", 64)+`"}}}}}`))
	f.pin("dev", "1")
	f.pin("prod", "2")
	f.ready("dev", "prod")

	printed := f.promoted(true)
	f.same(f.overrides("prod"), "")
	f.same(f.promoted(false).Revisions[0].New, true)
	prod := f.runs("prod")
	f.same(prod.Versions(), f.runs("dev").Versions())
	for _, c := range prod.Components {
		switch ref, floats := c.Floating(); {
		case floats && !ref.Exact:
			t.Errorf("%s still floats", c.Name)
		case c.Name == "fixed":
			f.same(string(c.Helm.Release.Values.Raw), `{"size":9,"tag":"1.10"}`)
		case c.Name == "range":
			f.same(c.Helm.Source.OCI.URL, "oci://prod.example.com/mirror/a")
		case c.Name == "images":
			f.same(c.Kustomize.Kustomization.Images[0].NewName, "prod.example.com/web")
		}
	}
	f.same(strings.Contains(f.overrides("prod"), "components.fixed"), false)
	f.same(f.promoted(false).Revisions[0].New, false)

	_, err := f.Unset(f.Context(), "default", "prod", v1alpha1.UnsetRequest{All: true})
	f.must(err)
	f.put(string(printed.Document))
	f.same(f.runs("prod"), prod)
}

func TestLaterPromotionReplacesOrDropsOverrides(t *testing.T) {
	const api, web = `api: {helm: {source: public, chart: api, version: %s}}`, `, web: {helm: {source: public, chart: web, version: 1.x}}`
	f := setStage(t, promotable(fmt.Sprintf(api, "1.x")+web), env("dev", ""), env("prod", "stackVersion: 1"))
	next := func(components, digit string) {
		f.put(promotable(components))
		f.pin("dev", digit)
		f.ready("dev")
	}
	next(fmt.Sprintf(api, "1.x")+web, "1")
	f.promoted(false)
	next(fmt.Sprintf(api, "1.x"), "2")
	f.promoted(false)
	f.same(f.overrides("prod"), `components.api.helm.version="1.0.2" stackVersion=2`)

	next(fmt.Sprintf(api, "3.0.0"), "3")
	printed := f.promoted(true)
	f.same(printed.Stale, []string(nil))
	f.promoted(false)
	f.same(f.overrides("prod"), `stackVersion=3`)
	f.contains(string(printed.Document), `"version":"3.0.0"`)
}

func TestPrintedDocumentNamesOverridesThatOutlastIt(t *testing.T) {
	f := setStage(t, promotable(`api: {helm: {source: public, chart: api, version: 1.0.0}}`),
		env("dev", "parameters: {tag: a}"), env("prod", "parameters: {tag: a}"))
	f.ready("dev")
	f.give("prod", "tag", `"hotfix"`)
	printed, err := f.Promote(f.Context(), "default", "prod", v1alpha1.PromoteRequest{From: "dev", WriteOut: true})
	f.must(err)
	f.same(printed.Stale, []string{"parameters.tag"})
	f.same(printed.Hotfixes, []string{"tag"})
}

func TestPromoteMentionsWhatItLeaves(t *testing.T) {
	f := setStage(t, promotable(`db: {helm: {source: public, chart: postgres, version: 1.0.0}}, web: {kustomize: {source: deploy, `+
		`ref: {tag: v1}}}`),
		env("dev", `components: {debug: {helm: {source: public, chart: debug, version: 1.0.0}}}`),
		env("prod", `components: {db: {helm: {chart: mysql, version: 8.0.0}}, backup: {helm: {source: public, chart: backup, version: 1.x}},
  web: {kustomize: {images: {proxy: {newTag: v3}}}}}`))
	f.ready("dev")
	f.same(f.promoted(false).Left, []string{
		"component backup does not run in dev", "component db reads another chart or kind of source in dev",
		"image proxy of component web is given no version in dev", "component debug runs only in dev",
	})
	f.same(f.overrides("prod"), `stackVersion=1`)
}

func TestPromoteRefusesWhatWasNotTested(t *testing.T) {
	stack := shop("version: 1.0.0")
	f := setStage(t, stack, strings.Replace(stack, "shop", "blog", 1), env("dev", ""), env("prod", ""),
		document("Environment", "blog", "stack: blog"))
	refused := func(from string, kind error, want string) {
		t.Helper()
		_, err := f.promote(from, "prod", false)
		f.fails(err, kind, want)
		f.same(f.overrides("prod"), "")
	}
	refused("prod", service.ErrInvalid, "to itself")
	refused("deb", service.ErrNotFound, "dev")
	refused("blog", service.ErrConflict, "blog runs stack blog, and prod runs shop")
	refused("dev", service.ErrConflict, "revision 1 of dev is Progressing")
	for _, health := range []v1alpha1.Health{v1alpha1.HealthDegraded, v1alpha1.HealthUnknown} {
		f.conclude("dev", v1alpha1.PhaseReady, health)
		refused("dev", service.ErrConflict, "the health of dev is "+string(health))
	}
	f.give("dev", "a", "1")
	f.ready("dev")
	_, err := f.Rollback(f.Context(), "default", "dev", v1alpha1.RollbackRequest{})
	f.must(err)
	f.ready("dev")
	refused("dev", service.ErrConflict, "revision 2 of dev was rolled back")
	f.hold("prod")
	refused("dev", service.ErrConflict, "prod is suspended by tester")
}

func (f stage) hold(name string) {
	_, err := f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: v1alpha1.Selection{Environments: []string{name}}})
	f.must(err)
}

func TestPromoteCarriesTheContentOfAVersion(t *testing.T) {
	f := setStage(t, promotable(`api: {helm: {source: charts, chart: api, version: 1.0.0}}`), env("dev", ""), env("prod", ""))
	f.pin("dev", "1")
	f.pin("prod", "2")
	f.ready("dev", "prod")
	f.same(f.promoted(false).Revisions[0].New, true)
	f.with("prod", func(_ *store.Tx, _ store.Environment, revision store.Revision, _ *model.Resolved) {
		f.same(len(revision.Pins), 1)
		f.same(revision.Pins[0].Resolved, "sha256:"+strings.Repeat("1", 64))
		// Without this, a preview would not show the component.
		f.same(revision.Pins[0].Moved, true)
	})
	f.same(f.promoted(false).Revisions[0].New, false)
}
