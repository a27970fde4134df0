package render_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// onShard has every kind of source, trackers, and objects that the server serves.
func onShard(t *testing.T, shard string) engine.Plan {
	t.Helper()
	env := shop(t, "16.2.1", "16.x", "tag: v2.0.1", "branch: main",
		"    dashboards:", "    plain: {manifests: {objects: {a: {apiVersion: v1, kind: ConfigMap}}}}\n    dashboards:")
	env.Shard = shard
	plan, err := render.Pinned(env, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestEveryFluxObjectIsOnTheShard(t *testing.T) {
	plan := onShard(t, "blue")
	export, err := render.Standalone(plan, func() (_, _ *rbacv1.ClusterRole) { return &rbacv1.ClusterRole{}, &rbacv1.ClusterRole{} })
	if err != nil {
		t.Fatal(err)
	}
	var planned, exported [][]byte
	for _, n := range plan.Nodes {
		planned = append(planned, n.Spec)
	}
	for _, obj := range export.Objects {
		exported = append(exported, obj)
	}
	for what, objects := range map[string][][]byte{"the plan": planned, "the export": exported} {
		kinds := map[string]bool{}
		for _, data := range objects {
			var obj metav1.PartialObjectMetadata
			if err := json.Unmarshal(data, &obj); err != nil {
				t.Fatal(err)
			}
			if got := obj.Labels["sharding.fluxcd.io/key"]; (got == "blue") != strings.Contains(obj.APIVersion, "fluxcd") {
				t.Errorf("in %s, %s/%s is on the shard %q", what, obj.Kind, obj.Name, got)
			} else if got != "" {
				kinds[obj.Kind] = true
			}
		}
		const want = "GitRepository HelmChart HelmRelease HelmRepository Kustomization OCIRepository"
		if got := strings.Join(slices.Sorted(maps.Keys(kinds)), " "); got != want {
			t.Errorf("%s has %s on the shard, want %s", what, got, want)
		}
	}
}

// A label does not change an object's generation, so on its own it would leave every old Ready in force.
func TestAMoveMakesNewSourcesAndKeepsTheReleases(t *testing.T) {
	for _, move := range [][2]string{{"", "blue"}, {"blue", "green"}, {"blue", ""}} {
		inventory, after := engine.Inventory{}, onShard(t, move[1])
		for _, n := range onShard(t, move[0]).Nodes {
			inventory[n.ID] = engine.Entry{Node: n}
		}
		if _, losses := after.Losses(inventory, engine.Protected).Split(); len(losses) > 0 {
			t.Errorf("%q loses %q", move, losses)
		}
		type spec struct{ Spec json.RawMessage }
		for _, n := range after.Nodes {
			switch old, kept := inventory[n.ID]; {
			case n.Kind != nodekind.Object:
			case n.Stage == engine.StageSource && kept:
				t.Errorf("%q keeps %s", move, n.ID)
			case n.Stage == engine.StageRelease && (!kept || slices.Equal(decode[spec](t, n).Spec, decode[spec](t, old.Node).Spec)):
				t.Errorf("%q does not give %s a new spec in place", move, n.ID)
			}
		}
	}
}
