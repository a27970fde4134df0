package customresource

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestARefusalQuotesNoSecret(t *testing.T) {
	const secret = "pw-3fa9c01b2d4e"
	admin := access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants)
	st := storetest.Open(t)
	lease, err := st.Acquire(t.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	r := &runner{session: service.New(st, service.Options{}).AsKubernetes(admin, lease)}
	stack := object("Stack", "name: shop, namespace: default", `
  parameters: {x: {type: string, default: a, pattern: "^a"}, dbPassword: {type: string, default: a, pattern: "^a"}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0, values: {password: "${{ params.x }}"}}}}`)
	store := func(objects ...*unstructured.Unstructured) *family {
		f := newFamily(headOf(stack), objects, time.Hour)
		if err := r.survey(t.Context(), f); err != nil {
			t.Fatal(err)
		}
		if err := r.store(t.Context(), f); err != nil {
			t.Fatal(err)
		}
		return f
	}
	if refusal := store(stack).members[0].refusal; refusal != nil {
		t.Fatal(refusal)
	}
	// Of x, only the stored Stack tells.
	for _, parameter := range []string{"dbPassword", "x"} {
		f := store(stack, object("Environment", "name: dev, namespace: default", "stack: shop, parameters: {"+parameter+": "+secret+"}"))
		if v := f.conditionOf(f.members[0]); v.state != stalled || strings.Contains(v.message, secret) ||
			!strings.Contains(v.message, sensitive.Mask) {
			t.Errorf("for %s, the condition is %+v", parameter, v)
		}
	}
}
