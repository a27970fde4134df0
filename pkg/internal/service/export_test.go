package service_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func installation(t *testing.T, url, schema string) fixture {
	st, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	if err != nil {
		t.Fatal(err)
	}
	svc := service.New(st, service.Options{Timeout: time.Hour})
	return fixture{t, svc.As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants)), svc, st}
}

// elsewhere is a second, empty installation.
func (f fixture) elsewhere() fixture {
	url, schema := storetest.Database(f)
	return installation(f.T, url, schema)
}

// exported gives the text of each step, and the warnings.
func (f fixture) exported(tenant string) (steps []string, warnings string) {
	f.Helper()
	export, err := f.Export(f.Context(), tenant)
	f.must(err)
	for _, step := range export.Steps {
		var text strings.Builder
		for _, d := range step.Documents {
			fmt.Fprintf(&text, "---\n%s\n", d)
		}
		steps = append(steps, text.String())
	}
	return steps, strings.Join(export.Warnings, "\n")
}

func (f fixture) applyEach(texts ...string) {
	f.Helper()
	for _, text := range texts {
		_, err := f.try(text, false)
		f.must(err)
	}
}

func (f fixture) requestedPlans() map[string]engine.Plan {
	ctx, plans := f.Context(), map[string]engine.Plan{}
	f.must(f.store.View(ctx, func(tx *store.Tx) error {
		envs, err := tx.EnvironmentsOn(ctx, "local")
		for _, e := range envs {
			revision, err := tx.Revision(ctx, e, e.Requested)
			f.must(err)
			in, err := tx.Inputs(ctx, e, e.Requested)
			f.must(err)
			plans[e.Tenant+"/"+e.Name], err = resolve.Plan(revision, in)
			f.must(err)
		}
		return err
	}))
	return plans
}

func TestAnExportGivesTheSameObjectsElsewhere(t *testing.T) {
	f := setUp(t)
	version := func(v string) string { return stackOf(chartOf("api", v)) }
	inPay := strings.NewReplacer("metadata: {", "metadata: {namespace: pay, ").Replace
	f.applyEach(document("Cluster", "local", `tenants: ["*"], namespace: {quota: {pods: 7}}`),
		version("1.0.0")+env("first", "stackVersion: 1"), version("2.0.0")+env("prod", "stackVersion: 2, protected: true"),
		version("1.0.0")+env("promoted", ""), version("4.0.0")+env("dev", ""),
		inPay(version("5.0.0")), inPay(version("6.0.0")+env("dev", "")))
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", "promoted")
		f.must(err)
		return tx.SetOverrides(f.Context(), e, []v1alpha1.Override{{Path: []string{"stackVersion"}, Value: []byte("3")}})
	}))
	_, err := f.Set(f.Context(), "default", "promoted", v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{"a": []byte("7")}})
	f.must(err)

	steps, warnings := f.exported(v1alpha1.AllTenants)
	other := f.elsewhere()
	other.applyEach(steps...)
	if got, want := other.requestedPlans(), f.requestedPlans(); len(want) != 5 || !reflect.DeepEqual(got, want) {
		t.Errorf("the copy has\n%+v\nwant\n%+v", got, want)
	}
	if again, _ := other.exported(v1alpha1.AllTenants); len(steps) != 4 || warnings != "" || !reflect.DeepEqual(again, steps) {
		t.Errorf("the export is\n%s\nwith the warnings %q, and the copy's is\n%s", steps, warnings, again)
	}
}

func TestAnExportNeverDeploysAnotherVersionUnderTheSameNumber(t *testing.T) {
	f := setUp(t)
	f.applyEach(stackOf(chartOf("api", "1.0.0"))+env("prod", "stackVersion: 1"), stackOf(chartOf("api", "2.0.0")))
	steps, _ := f.exported("default")

	other := f.elsewhere()
	other.refuse(steps[1], "version 1 of stack shop is not the one that this was exported with")
	other.applyEach(steps...)
	// The annotation does not stand in the way of moving on.
	other.apply(strings.Replace(steps[1], `"stackVersion":1`, `"stackVersion":2`, 1), "prod:2+")
}

func TestAnExportSaysWhatItDoesNotCarry(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(folderOf("web")) + env("dev", "") + env("old", ""))
	f.release(stackOf(folderOf("web"), chartOf("api", "1.0.0")))
	_, err := f.Rollback(f.Context(), "default", "dev", v1alpha1.RollbackRequest{})
	f.must(err)
	f.must(f.Delete(f.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "old"}, ""))

	steps, _ := f.exported("default")
	f.contains(steps[0], `"kind":"Cluster"`)
	f.Session = f.svc.As(access.With("member", v1alpha1.RoleViewer, "default"))
	steps, warnings := f.exported("default")
	f.contains(warnings, "default/dev is suspended", "default/dev has branch main of https://git.example.com/deploy pinned to ",
		"default/old is being deleted", "cluster local is left out")
	if len(steps) != 1 || strings.Contains(steps[0], "Cluster") || strings.Contains(steps[0], `"old"`) {
		t.Errorf("got %s", steps)
	}
}

func TestAFluxExportIsWhatRunsWithTheOrderThatFluxCanExpress(t *testing.T) {
	f := setUp(t)
	f.apply(stackOf(chartOf("db", "1.0.0"), folderOf("migrate", "db"), chartOf("api", "1.0.0", "migrate"), chartOf("web", "1.0.0", "api"))+
		env("dev", ""), "dev:1+")
	_, err := f.ExportFlux(f.Context(), "default", "dev")
	f.fails(err, service.ErrConflict, "has released nothing")
	f.deliver("dev", false)
	f.apply(stackOf(chartOf("unreleased", "1.0.0")), "dev:2+")

	export, err := f.ExportFlux(f.Context(), "default", "dev")
	f.must(err)
	var got []string
	for _, data := range export.Objects {
		var o struct {
			Kind     string
			Metadata struct {
				Name                string
				Labels, Annotations map[string]string
			}
			Spec struct{ DependsOn []struct{ Name string } }
		}
		f.must(json.Unmarshal(data, &o))
		if o.Kind == "Namespace" {
			f.contains(o.Metadata.Labels[model.LabelEnforce], "baseline")
			delete(o.Metadata.Labels, model.LabelEnforce)
		}
		if o.Metadata.Annotations[v1alpha1.AnnotationDigest] != "" || len(o.Metadata.Labels) > 0 && o.Kind != "ClusterRole" {
			t.Errorf("an object is still marked: %s", data)
		}
		switch o.Kind {
		case "HelmRelease", "Kustomization":
			o.Kind = fmt.Sprint(o.Metadata.Name, o.Spec.DependsOn)
		case "GitRepository":
			f.contains(string(data), `"ref":{"commit":"`)
		}
		got = append(got, o.Kind)
	}
	want := "Namespace ServiceAccount ClusterRole ClusterRole RoleBinding OCIRepository GitRepository OCIRepository OCIRepository " +
		"db[] migrate[] api[{db}] web[{api}]"
	wantWarnings := []string{
		"Kustomization/migrate will not wait for HelmRelease/db: Flux has no order between kinds",
		"HelmRelease/api will not wait for Kustomization/migrate: Flux has no order between kinds",
	}
	if strings.Join(got, " ") != want || !reflect.DeepEqual(export.Warnings, wantWarnings) {
		t.Errorf("got %v, with the warnings %q", got, export.Warnings)
	}
}
