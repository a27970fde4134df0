package customresource

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestStatusShowsOverridesWithoutTheirSecrets(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, st := t.Context(), storetest.Open(t)
	lease, err := st.Acquire(ctx, v1alpha1.LocalCluster, "test", time.Hour)
	check(err)
	svc := service.New(st, service.Options{})
	r := &runner{session: svc.AsKubernetes(access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants), lease)}
	objects := []*unstructured.Unstructured{object("Stack", "name: shop, namespace: default", `
  parameters: {tag: {type: string}, x: {type: string, default: a}, text: {type: string, default: a}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0, values: {password: "${{ params.x }}"}}}}`),
		object("Environment", "name: dev, namespace: default", `stack: shop, parameters: {tag: "1.0"}`)}
	f := newFamily(headOf(objects[0]), objects, time.Hour)
	check(r.survey(ctx, f))
	check(r.store(ctx, f))
	_, err = svc.As(access.With("alice", v1alpha1.RoleDeployer, "default")).Set(ctx, "default", "dev", v1alpha1.SetRequest{
		Parameters: map[string]v1alpha1.Value{
			"tag": []byte(`"2.0"`), "x": []byte(`"pw-3fa9c01b2d4e"`), "text": []byte(`"` + strings.Repeat("é", 5000) + `"`),
		},
	})
	check(err)
	check(r.survey(ctx, f))

	var status, stored v1alpha1.ResourceStatus
	for _, member := range f.members {
		if member.object.GetKind() == v1alpha1.KindEnvironment {
			status = member.statusWith(f.conditionOf(member))
		}
	}
	if len(status.Overrides) != 3 || status.OverrideCount != 3 {
		t.Fatalf("the status is %+v", status)
	}
	tag, text, secret := status.Overrides[0], status.Overrides[1], status.Overrides[2]
	if want := (v1alpha1.ResourceOverride{Field: "parameters.tag", Value: `"2.0"`, Cause: "set", By: "alice", At: tag.At}); tag != want ||
		tag.At.IsZero() || len(text.Value) > 1000 || secret.Value != `"`+sensitive.Mask+`"` {
		t.Errorf("the overrides are %+v", status.Overrides)
	}
	data, err := json.Marshal(status)
	check(err)
	check(json.Unmarshal(data, &stored))
	if !equality.Semantic.DeepEqual(status.Overrides, stored.Overrides) {
		t.Errorf("%+v reads back as %+v, and so would be written again and again", status.Overrides, stored.Overrides)
	}
}
