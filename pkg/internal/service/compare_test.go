package service_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestTwoEnvironmentsDifferOnlyInWhatTheyRun(t *testing.T) {
	f := setUp(t)
	const others = `components: {api: {helm: {version: 2.0.0}}, job: {enabled: false}}, parameters: {a: 1}, namespace: {quota: {pods: 5}}`
	f.release(stackOf(chartOf("api", "1.0.0"), chartOf("job", "1.0.0"), folderOf("web")) +
		env("dev", "") + env("twin", "") + env("prod", others))
	f.deliver("twin", false)
	f.deliver("prod", false)
	compare := func(other string) v1alpha1.Diff {
		c, err := f.Compare(f.Context(), "default", "dev", v1alpha1.CompareOptions{Other: other})
		f.must(err)
		return c.Diff
	}
	if d := compare("twin"); len(d.Namespace)+len(d.Components) > 0 {
		t.Errorf("twins differ in %+v", d)
	}
	d := compare("prod")
	f.shows(d, `api update HelmRelease.spec.values.a:0>1 OCIRepository.spec.ref.tag:"1.0.0">"2.0.0"`, "job delete")
	if len(d.Namespace) != 1 || d.Namespace[0].Name != "ResourceQuota/stackbridge" {
		t.Errorf("the namespaces differ in %+v", d.Namespace)
	}
}

func TestADiffShowsTheOverridesThatHideItsValues(t *testing.T) {
	f := setUp(t)
	stack := stackOf(chartOf("api", "1.0.0"))
	f.release(stack + env("dev", "parameters: {a: 1}"))
	set := func(value string) {
		request := v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{"a": v1alpha1.Value(value)}}
		_, err := f.Set(f.Context(), "default", "dev", request)
		f.must(err)
	}
	set("2")
	shown := f.preview(stack + env("dev", "parameters: {a: 1}")).Overrides
	if got := shown[0].Fields[0]; fmt.Sprintf("%s %s %s", got.Field(), got.Written, got.Value) != "parameters.a 1 2" {
		t.Errorf("got %+v", shown)
	}
	if dropped := f.preview(stack + env("dev", "parameters: {a: 3}")).Overrides; len(dropped) > 0 {
		t.Errorf("an edit of the field leaves %+v", dropped)
	}
	set("1")
	if same := f.preview(stack + env("dev", "parameters: {a: 1}")).Overrides; len(same) > 0 {
		t.Errorf("the document's own value shows as %+v", same)
	}
}

func TestAViewerMayDiffUnlessThatCouldUnmaskAValue(t *testing.T) {
	const password = "kT9vLq2xWm8Zr4Bn"
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", ""))
	viewer := f
	viewer.Session = f.svc.As(access.With("reviewer", v1alpha1.RoleViewer, "default"))
	viewer.shows(viewer.preview(stackOf(chartOf("api", "2.0.0"))).Diffs[0], `api update OCIRepository.spec.ref.tag:"1.0.0">"2.0.0"`)

	withParameter := func(value string) string {
		return strings.Replace(stackOf("api: {helm: {source: charts, chart: api, version: 1.0.0, values: {"+value+"}}}"),
			"parameters: {", "parameters: {password: {type: string, default: "+password+"}, ", 1)
	}
	f.release(withParameter(`password: "${{ params.password }}"`))
	for name, text := range map[string]string{
		"an expression": env("dev", `components: {api: {helm: {values: {x: "${{ params.password.split('') }}"}}}}`),
		"a new one":     env("new", `components: {api: {helm: {values: {x: "${{ params.password.split('') }}"}}}}`),
		"a guess":       withParameter(`password: "${{ params.password }}"`),
		"an error": env("dev", `components: {api: {helm: {values: {x: "${{ {'a': 1}[params.password] }}"}}}}`) +
			env("flawed", "unknown: 1"),
	} {
		_, err := viewer.Diff(f.Context(), service.DiffRequest{Files: []model.File{{Name: "all.yaml", Data: []byte(text)}}})
		if err == nil || strings.Contains(err.Error(), password) || name != "an error" && !errors.Is(err, service.ErrForbidden) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADiffWaitsForNoReconciler(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", ""))
	// This transaction holds the environment's row until the diff is done.
	f.must(f.store.Write(f.Context(), func(tx *store.Tx) error {
		dev, err := tx.Environment(f.Context(), "default", "dev")
		f.must(err)
		f.must(tx.SetProcessed(f.Context(), dev, dev.Latest))
		d := f.preview(stackOf(chartOf("api", "2.0.0")) + env("dev", "")).Diffs[0]
		f.shows(d, `api update OCIRepository.spec.ref.tag:"1.0.0">"2.0.0"`)
		return nil
	}))
}

func TestADiffFindsTwoFollowersThatWouldShareARelease(t *testing.T) {
	f := setUp(t)
	f.release(document("Cluster", "local", "tenants: [default], privilegedTenants: [default]") + stackOf(chartOf("api", "1.0.0")) +
		env("dev", "access: cluster") + env("other", "access: cluster"))
	shared := strings.Replace(chartOf("db", "1.0.0"), "{", "{targetNamespace: shared, ", 1)
	files := []model.File{{Name: "all.yaml", Data: []byte(stackOf(chartOf("api", "1.0.0"), shared))}}
	_, err := f.Diff(f.Context(), service.DiffRequest{Files: files})
	f.contains(fmt.Sprint(err), "Helm release shared/db belongs to")
}
