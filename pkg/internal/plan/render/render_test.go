package render_test

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func resolve(t testing.TB, documents []byte) *model.Resolved {
	t.Helper()
	bundle, problems := model.Parse("default", model.File{Name: "shop.yaml", Data: documents})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	envs, problems := bundle.Resolve(model.DefaultTimeout)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return envs[0]
}

// shop resolves the test data, with each old text replaced by the new one that follows it.
func shop(t *testing.T, oldNew ...string) *model.Resolved {
	t.Helper()
	documents, err := os.ReadFile("testdata/shop.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return resolve(t, []byte(strings.NewReplacer(oldNew...).Replace(string(documents))))
}

func plan(t testing.TB, env *model.Resolved) engine.Plan {
	t.Helper()
	plan, err := render.Environment(env)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func node(t *testing.T, plan engine.Plan, id engine.ID) engine.Node {
	t.Helper()
	i := slices.IndexFunc(plan.Nodes, func(n engine.Node) bool { return n.ID == id })
	if i < 0 {
		t.Fatalf("the plan has no %s", id)
	}
	return plan.Nodes[i]
}

func decode[T any](t *testing.T, n engine.Node) (obj T) {
	t.Helper()
	if err := json.Unmarshal(n.Spec, &obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestGolden(t *testing.T) {
	const golden = "testdata/shop.golden.yaml"
	got, err := yaml.Marshal(plan(t, shop(t)))
	if err == nil && *update {
		err = os.WriteFile(golden, got, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("a changed object is released again in every environment; if that is meant, run with -update\n%s", diff)
	}
}

func TestRenderingIsDeterministicAndLeavesItsInputAlone(t *testing.T) {
	env := shop(t)
	first := plan(t, env)
	for range 20 {
		if diff := cmp.Diff(first, plan(t, shop(t))); diff != "" {
			t.Fatal(diff)
		}
	}
	if diff := cmp.Diff(shop(t), env); diff != "" {
		t.Errorf("rendering changed the model:\n%s", diff)
	}
}

func TestNodesFollowWhatTheyNeedAndCarryTheirDigest(t *testing.T) {
	var stage engine.Stage
	earlier := map[engine.ID]bool{}
	for _, n := range plan(t, shop(t)).Nodes {
		if n.Stage < stage || earlier[n.ID] || slices.ContainsFunc(n.After, func(id engine.ID) bool { return !earlier[id] }) {
			t.Errorf("%s, after %s, is out of place", n.ID, n.After)
		}
		stage = n.Stage
		earlier[n.ID] = true
		if got := decode[metav1.PartialObjectMetadata](t, n).Annotations[v1alpha1.AnnotationDigest]; got != n.Digest {
			t.Errorf("%s carries %s, want %s", n.ID, got, n.Digest)
		}
	}
}

// writes lists what a change from one plan to the next would apply. A new object is shown as +KIND.
func writes(from, to engine.Plan) string {
	digests := map[engine.ID]string{}
	for _, n := range from.Nodes {
		digests[n.ID] = n.Digest
	}
	var written []string
	for _, n := range to.Nodes {
		if old, ok := digests[n.ID]; !ok {
			kind, _, _ := strings.Cut(string(n.ID), "/")
			written = append(written, "+"+kind)
		} else if old != n.Digest {
			written = append(written, string(n.ID))
		}
	}
	return strings.Join(written, " ")
}

func TestAChangeWritesOnlyItsOwnObjectsAndEditsNoSource(t *testing.T) {
	before := plan(t, shop(t))
	for _, test := range []struct {
		old, new, want string
		replaces       bool
	}{
		{`"004"`, `"005"`, "HelmRelease/api", false},
		{"timeout: 2m", "timeout: 3m", "Kustomization/migrate", false},
		{"pods: 40", "pods: 41", "ResourceQuota/stackbridge", false},
		{"1.4.0", "1.5.0", "+OCIRepository HelmRelease/api", false},
		{"name: login", "name: other", "+OCIRepository HelmRelease/api", false},
		{"16.2.1", "16.3.0", "+HelmChart HelmRelease/db", false},
		{"https://charts.", "https://mirror.", "+HelmRepository +HelmChart HelmRelease/db", false},
		{"v2.0.1", "v2.0.2", "+GitRepository +HelmChart Kustomization/migrate HelmRelease/web", false},
		{"dependsOn: [api]", "dependsOn: [db]", "", false},
		{"deletionPolicy: retain", "deletionPolicy: delete", "", false},
		{"storefront", "front", "HelmRelease/web", true},
		{"chart: service", "chart: other", "+OCIRepository HelmRelease/api", true},
		{"chart: postgres", "chart: mysql", "+HelmChart HelmRelease/db", true},
		{"kustomize: {source: bundle}", "helm: {source: bundle}", "+OCIRepository +HelmRelease", true},
	} {
		after := plan(t, shop(t, test.old, test.new))
		if got := writes(before, after); got != test.want {
			t.Errorf("%s to %s writes %q, want %q", test.old, test.new, got, test.want)
		}
		inventory := engine.Inventory{}
		for _, n := range before.Nodes {
			inventory[n.ID] = engine.Entry{Node: n}
		}
		if _, losses := after.Losses(inventory, engine.Unprotected).Split(); (len(losses) > 0) != test.replaces {
			t.Errorf("%s to %s loses %q", test.old, test.new, losses)
		}
	}
}

func TestLongNamesAreCutAndStayDistinct(t *testing.T) {
	// The cut falls on every position of the dashes in turn.
	for shift := range 3 {
		long := strings.Repeat("x", shift) + strings.Repeat("ab-", 20)
		env := shop(t, "dashboards", long+"k", "api:", long+"a:", "[api]", "["+long+"a]", "web:", long+"w:",
			"releaseName: storefront", "", "public", long+"s", "preprod", long+"e")
		env.Access = v1alpha1.AccessCluster
		nodes := plan(t, env).Nodes
		if want := len(plan(t, shop(t)).Nodes) + 1; len(nodes) != want {
			t.Errorf("%d nodes are left of %d", len(nodes), want)
		}
		for _, n := range nodes {
			obj := decode[struct {
				metav1.ObjectMeta `json:"metadata"`
				Spec              struct{ ReleaseName string }
			}](t, n)
			invalid := validation.IsDNS1123Label(strings.ReplaceAll(obj.Name, ":", "-"))
			if len(invalid) > 0 || strings.Contains(obj.Name, "--") || len(obj.Spec.ReleaseName) > 53 {
				t.Errorf("%s has the release name %q: %s", n.ID, obj.Spec.ReleaseName, invalid)
			}
		}
	}
}

func TestValuesReachTheReleaseAsWritten(t *testing.T) {
	hr := decode[helmv2.HelmRelease](t, node(t, plan(t, shop(t)), "HelmRelease/api"))
	if got, want := string(
		hr.Spec.Values.Raw), `{"answer":"yes","big":9007199254740993,"code":"004","memory":null,"shell":"${X}"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := hr.Annotations["kustomize.toolkit.fluxcd.io/substitute"]; got != "disabled" {
		t.Errorf("a parent's substitution is %q", got)
	}
}

func TestOtherValuesFilesForceAnUpgrade(t *testing.T) {
	var marks []string
	for _, files := range []string{"[values.yaml]", "[values.yaml, large.yaml]"} {
		spec := decode[helmv2.HelmRelease](t, node(t, plan(t, shop(t, "[values.yaml]", files)), "HelmRelease/db")).Spec
		marks = append(marks, spec.CommonMetadata.Annotations["stackbridge.dev/chart"])
	}
	if marks[0] == marks[1] {
		t.Errorf("both releases mark their objects with %q", marks[0])
	}
}

func TestAnOverlaysNamespaceIsNeverPruned(t *testing.T) {
	for access, want := range map[v1alpha1.Access]string{
		v1alpha1.AccessNamespace: "$patch: delete",
		v1alpha1.AccessCluster:   "kustomize.toolkit.fluxcd.io/prune: disabled",
	} {
		env := shop(t)
		env.Access = access
		spec := decode[kustomizev1.Kustomization](t, node(t, plan(t, env), "Kustomization/migrate")).Spec
		last := spec.Patches[len(spec.Patches)-1]
		if spec.TargetNamespace != "preprod" || !strings.Contains(last.Patch, want) ||
			last.Target.Kind != "Namespace" || last.Target.Group != "^$" {
			t.Errorf("access %s deploys to %s, with the last patch %q for %+v", access, spec.TargetNamespace, last.Patch, last.Target)
		}
	}
}

func TestClusterAccessReachesAnotherNamespace(t *testing.T) {
	env := shop(t)
	env.Access = v1alpha1.AccessCluster
	for i := range env.Components {
		env.Components[i].TargetNamespace = "kube-system"
	}
	api := node(t, plan(t, env), "HelmRelease/api")
	if hr := decode[helmv2.HelmRelease](t, api); hr.Namespace != "preprod" || hr.Spec.TargetNamespace != "kube-system" {
		t.Errorf("the release lives in %s and deploys to %s", hr.Namespace, hr.Spec.TargetNamespace)
	}
	if want := "Helm release api of chart service in kube-system"; api.Identity != want {
		t.Errorf("its identity is %q, want %q", api.Identity, want)
	}
	if !slices.Contains(api.After, "ClusterRoleBinding/stackbridge:preprod") {
		t.Errorf("it waits only for %s", api.After)
	}
}
