package takeover_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/takeover"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	documents = `{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: shop}, spec: {components: {%s}, sources: {
  charts: {helmRepository: {url: "https://charts.example.com"}}, git: {git: {url: "https://git.example.com/shop", ref: {tag: v1}}}}}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: shop}, spec: {stack: shop}}`

	api   = "api: {helm: {source: charts, chart: app, version: 1.0.0}}"
	web   = "web: {kustomize: {source: git, path: ./web}}"
	ready = "conditions: [{type: Ready, status: 'True'}]"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func object(t *testing.T, kind, place, rest string) client.Object {
	t.Helper()
	obj, err := kube.New(kind)
	must(t, err)
	must(t, yaml.Unmarshal([]byte("{"+rest+"}"), obj))
	namespace, name, _ := strings.Cut(place, "/")
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

func helmRelease(t *testing.T, place, spec, status string) client.Object {
	t.Helper()
	return object(t, "HelmRelease", place, "spec: {chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts, "+
		"namespace: hub}}}, "+spec+"}, status: {"+status+"}")
}

func kustomization(t *testing.T, place, spec string, holds ...string) client.Object {
	t.Helper()
	return object(t, "Kustomization", place, "spec: {sourceRef: {kind: GitRepository, name: git, namespace: hub}, prune: true, "+spec+"}, "+
		"status: {"+ready+", inventory: {entries: [{id: "+strings.Join(holds, "}, {id: ")+"}]}}")
}

// stored is the release api in Helm's storage.
func stored(t *testing.T, namespace, status, manifest string) client.Object {
	t.Helper()
	return storedWith(t, namespace, status, manifest, "null")
}

func storedWith(t *testing.T, namespace, status, manifest, values string) client.Object {
	t.Helper()
	var data bytes.Buffer
	packer := gzip.NewWriter(&data)
	must(t, json.NewEncoder(packer).Encode(map[string]any{
		"name": "api", "namespace": "shop", "info": map[string]string{"status": status}, "manifest": manifest,
		"config": json.RawMessage(values),
		"chart":  map[string]any{"metadata": map[string]string{"name": "app", "version": "1.0.0"}},
	}))
	must(t, packer.Close())
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "sh.helm.release.v1.api.v1",
			Labels: map[string]string{"owner": "helm", "name": "api", "version": "1"}},
		Data: map[string][]byte{"release": []byte(base64.StdEncoding.EncodeToString(data.Bytes()))},
	}
}

// propose words the proposal for the components, in a cluster that has the objects.
func propose(t *testing.T, components string, objects ...client.Object) string {
	t.Helper()
	bundle, problems := model.Parse("default", model.File{Name: "shop.yaml", Data: fmt.Appendf(nil, "---\n"+documents, components)})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	envs, problems := bundle.Resolve(model.DefaultTimeout)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	plan, err := render.Environment(envs[0])
	must(t, err)

	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, rbacv1.AddToScheme, sourcev1.AddToScheme, helmv2.AddToScheme,
		kustomizev1.AddToScheme)
	must(t, builder.AddToScheme(scheme))
	role, base := kube.DeployerRoles()
	role.Rules = base.Rules
	live := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).WithObjects(role, object(t, "Namespace", "/shop", ""),
		object(t, "HelmRepository", "hub/charts", "spec: {url: 'https://charts.example.com/'}"),
		object(t, "GitRepository", "hub/git", "spec: {url: 'https://git.example.com/shop.git', ref: {tag: v1}}")).Build()
	facts, err := takeover.Survey(t.Context(), live, takeover.Subject{Namespace: "shop", Plan: plan})
	must(t, err)

	p := takeover.Propose(facts)
	var lines []string
	for _, h := range p.Handovers.Status() {
		lines = append(lines, fmt.Sprintf("%s < %s %v: %s", h.Component, h.From, h.AppliedBy, h.Message))
	}
	for _, obstacle := range p.Obstacles {
		lines = append(lines, "refused "+obstacle)
	}
	for _, warning := range p.Warnings {
		lines = append(lines, "warned "+warning)
	}
	for _, f := range p.Files {
		lines = append(lines, fmt.Sprintf("file %s in %s [%s]", f.Object, f.Path, f.Keep))
	}
	return strings.Join(lines, "\n")
}

func TestProposals(t *testing.T) {
	const (
		central  = "targetNamespace: shop, releaseName: api"
		inPlace  = "api < HelmRelease shop/api []: is updated in place"
		moved    = "api < HelmRelease hub/api []: is suspended, and later deleted; Helm's history moves out of hub"
		plain    = "api < Helm release shop/api []: gets a HelmRelease"
		folder   = "web < Kustomization hub/web []: is suspended, and later deleted"
		workload = "shop_web_apps_Deployment"
	)
	ran := func(chart, version string) string {
		return ready + ", history: [{chartName: " + chart + ", chartVersion: " + version + "}]"
	}
	holding := func(manifest string) []client.Object { return []client.Object{stored(t, "shop", "deployed", manifest)} }
	with := func(fields string) string { return strings.Replace(api, "}}", ", "+fields+"}}", 1) }
	from := func(ref string) string {
		return with("values: {db: {size: 2}}, release: {valuesFrom: [{name: s, " + ref + "}]}")
	}
	inSecret := func(values string) []client.Object {
		return []client.Object{
			storedWith(t, "shop", "deployed", "", `{"volume": true, "db": {"key": "hunter2", "size": 2}}`),
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "s"},
				Data: map[string][]byte{"values.yaml": []byte(values)}},
		}
	}
	const unknown = "warned api: its values cannot be compared with the running ones, because "
	files := with("valuesFiles: [a.yaml]")
	fromGit := "api: {helm: {source: git, chart: app, valuesFiles: [a.yaml]}}"
	running := func(version string) []client.Object {
		return []client.Object{helmRelease(t, "shop/api", "", ran("app", version))}
	}
	renderer := func(patch string) string {
		return "postRenderers: [{kustomize: {patches: [{patch: '" + patch + "'}]}}]"
	}
	rendering := []client.Object{helmRelease(t, "shop/api", renderer("a: 1"), ready)}
	rbac := "apiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: x}\n"

	for name, c := range map[string]struct {
		components string
		objects    []client.Object
		// want holds the beginning of each line.
		want []string
	}{
		"nothing runs":        {api, nil, nil},
		"beside its workload": {api, []client.Object{helmRelease(t, "shop/api", "", ran("app", "1.0.0"))}, []string{inPlace}},
		"stored elsewhere": {api, []client.Object{helmRelease(t, "hub/api", central, ready), stored(t, "hub", "deployed", "")},
			[]string{moved}},
		"plain Helm":          {api, holding(""), []string{plain}},
		"another namespace's": {api, []client.Object{helmRelease(t, "hub/api", "", ready)}, nil},
		"a folder": {web, []client.Object{kustomization(t, "hub/web", "path: web/", workload, "_shop__Namespace")},
			[]string{folder, " < Namespace shop [Kustomization hub/web]"}},
		"folders that differ only in their variables": {
			"a: {kustomize: {source: git, path: web, substitute: {n: '1'}}}, b: {kustomize: {source: git, path: web, " +
				"substitute: {n: '2'}}}",
			[]client.Object{kustomization(t, "hub/two", "path: web, postBuild: {substitute: {'n': '2'}}", workload)},
			[]string{"b < Kustomization hub/two"},
		},
		"files": {
			api, []client.Object{helmRelease(t, "shop/api", "", ready), kustomization(t, "hub/apps", "path: ./apps",
				"shop_api_helm.toolkit.fluxcd.io_HelmRelease", "shop_values__ConfigMap",
				"hub_charts_source.toolkit.fluxcd.io_HelmRepository", "hub_other__ConfigMap")},
			[]string{"api < HelmRelease shop/api [Kustomization hub/apps]", "file HelmRelease shop/api in apps []",
				"file HelmRepository hub/charts in apps []",
				"file ConfigMap shop/values in apps [no component has it]"},
		},
		"a source that others read": {
			api, []client.Object{helmRelease(t, "shop/api", "", ready), helmRelease(t, "hub/other", "", ready),
				kustomization(t, "hub/apps", "path: ./apps", "hub_charts_source.toolkit.fluxcd.io_HelmRepository")},
			[]string{inPlace},
		},

		"not Ready": {api, []client.Object{helmRelease(t, "shop/api", "",
			"conditions: [{type: Ready, status: 'False', reason: UpgradeFailed, message: a value}]")},
			[]string{inPlace, "refused api: HelmRelease shop/api is not Ready (UpgradeFailed); make it Ready"}},
		"suspended": {api, []client.Object{helmRelease(t, "shop/api", "suspend: true", ready)},
			[]string{inPlace, "refused api: HelmRelease shop/api is suspended"}},
		"remote": {api, []client.Object{helmRelease(t, "shop/api", "kubeConfig: {}", ready)},
			[]string{inPlace, "refused api: HelmRelease shop/api deploys to another cluster"}},
		"pending Helm": {api, []client.Object{stored(t, "shop", "pending-upgrade", "")},
			[]string{plain, "refused api: Helm release shop/api is pending-upgrade"}},
		"another release name": {api, []client.Object{helmRelease(t, "shop/api", "targetNamespace: shop", ready)},
			[]string{inPlace, "refused api: HelmRelease shop/api runs the release shop-api in shop, which Flux would uninstall"}},
		"another storage in place": {api, []client.Object{helmRelease(t, "shop/api", "storageNamespace: hub", ready)},
			[]string{inPlace, "refused api: HelmRelease shop/api keeps Helm's history in hub"}},
		"another chart": {strings.Replace(api, "app,", "other,", 1), []client.Object{helmRelease(t, "shop/api", "", ran("app", "1.0.0"))},
			[]string{inPlace, "refused api: the chart app runs, and the component has other"}},
		"two owners": {api, []client.Object{helmRelease(t, "shop/api", "", ready), helmRelease(t, "hub/api", central, ready)},
			[]string{"refused api: both HelmRelease hub/api and"}},
		"two histories": {api, []client.Object{helmRelease(t, "hub/api", central, ready), stored(t, "hub", "deployed", ""),
			stored(t, "shop", "deployed", "")},
			[]string{moved, "refused api: Helm has a release api in both hub and shop"}},
		"absent values": {strings.Replace(api, "}}", ", release: {valuesFrom: [{kind: Secret, name: s}]}}}", 1), holding(""),
			[]string{plain, "refused api: reads the Secret s"}},
		"a folder of several namespaces": {web, []client.Object{kustomization(t, "hub/web", "path: web", workload, "else_c__ConfigMap")},
			[]string{folder, "refused web: Kustomization hub/web also applies ConfigMap else/c"}},
		"a folder that a parent applies": {web, []client.Object{kustomization(t, "hub/apps", "path: apps", workload,
			"hub_x_helm.toolkit.fluxcd.io_HelmRelease")},
			[]string{"refused web: Kustomization hub/apps applies Deployment shop/web from the same repository"}},

		"a namesake that runs something else": {web, []client.Object{kustomization(t, "shop/web", "path: other", workload)},
			[]string{"web < Kustomization shop/web", "refused web: Kustomization shop/web has its name, but applies another folder"}},
		"released from another cluster": {api, holding("apiVersion: v1\nkind: Service\nmetadata: {name: s, " +
			"labels: {helm.toolkit.fluxcd.io/name: api, helm.toolkit.fluxcd.io/namespace: far}}"),
			[]string{plain, "refused api: Helm release shop/api was last released by HelmRelease far/api"}},
		"a namesake on another cluster": {api, []client.Object{helmRelease(t, "shop/api", "", ready),
			helmRelease(t, "hub/api", central+", kubeConfig: {}", ready)}, []string{inPlace}},
		"variables that stay behind": {
			strings.Replace(web, "}}", ", kustomization: {postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}}}}", 1),
			[]client.Object{kustomization(t, "hub/web", "path: web, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}",
				workload)},
			[]string{folder, "warned web: reads the ConfigMap vars in shop, no longer in hub"},
		},

		"a kind of the cluster": {web, []client.Object{kustomization(t, "hub/web", "path: web", workload,
			"_a__b_rbac.authorization.k8s.io_ClusterRole")},
			[]string{folder, "refused web: has ClusterRole a:b, which is outside namespace shop; give the environment access: cluster"}},
		"an unknown kind": {api, holding("apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nrules: {of: another shape}"),
			[]string{plain, "refused api: has Widget.example.com w, a kind"}},
		"a modest Role": {api, holding("---\n---\n" + rbac + "kind: Role\nrules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"),
			[]string{plain}},
		"a wide Role": {api, holding(rbac + "kind: Role\nrules: [{apiGroups: [''], resources: [pods/exec], verbs: [create]}]"),
			[]string{plain, "refused api: has Role shop/x, which grants"}},
		"a wide binding": {api, holding(rbac + "kind: RoleBinding\nroleRef: {kind: ClusterRole, name: admin}"),
			[]string{plain, "refused api: has RoleBinding shop/x, which grants"}},

		"another version": {api, []client.Object{helmRelease(t, "shop/api", "", ran("app", "0.9.0"))},
			[]string{inPlace, "warned api: its chart goes from 0.9.0 to 1.0.0"}},
		"other values": {api, []client.Object{helmRelease(t, "shop/api", "values: {a: 1}", ready)},
			[]string{inPlace, "warned api: its values"}},
		"a later generation": {files, running("1.0.0+3"),
			[]string{inPlace, "warned api: its chart's version, 1.0.0+3, will end otherwise"}},
		"the first generation":        {files, running("1.0.0+1"), []string{inPlace}},
		"no generation yet":           {files, running("1.0.0"), []string{inPlace, "warned api: its chart's version"}},
		"a later generation in Git":   {fromGit, running("1.0.0+0123456789ab.3"), []string{inPlace, "warned api: its chart's version"}},
		"the first generation in Git": {fromGit, running("1.0.0+0123456789ab.1"), []string{inPlace}},
		"the chart's own suffix":      {api, running("1.0.0+build"), []string{inPlace}},
		"another post-renderer": {with("release: {" + renderer("a: 2") + "}"), rendering,
			[]string{inPlace, "warned api: its values or post-renderers"}},
		"the same post-renderer":    {with("release: {" + renderer("{a: 1}") + "}"), rendering, []string{inPlace}},
		"Helm's values in a Secret": {from("kind: Secret"), inSecret("volume: true\ndb: {key: hunter2, size: 1}"), []string{plain}},
		"an empty Secret":           {from("kind: Secret"), inSecret(""), []string{plain, "warned api: its values or post-renderers"}},
		"a broken Secret":           {from("kind: Secret"), inSecret("a: *hunter2"), []string{plain, unknown + "no values can be read"}},
		"values at a path": {from("kind: Secret, targetPath: a"), inSecret("hunter2"),
			[]string{plain, unknown + "the Secret s is read with a targetPath"}},
		"values in a ConfigMap": {from("kind: ConfigMap"), holding(""),
			[]string{plain, unknown + "the server may not read the ConfigMap s"}},
		"a dependant that stays": {api, []client.Object{helmRelease(t, "hub/api", central, ready),
			helmRelease(t, "hub/other", "dependsOn: [{name: api}]", ready)},
			[]string{moved, "warned api: HelmRelease hub/other depends on HelmRelease hub/api"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := propose(t, c.components, c.objects...)
			if strings.Contains(got, "hunter2") {
				t.Errorf("a secret value is quoted: %s", got)
			}
			lines := strings.FieldsFunc(got, func(r rune) bool { return r == '\n' })
			if len(lines) != len(c.want) {
				t.Fatalf("got\n%s\nwant lines that begin with %q", got, c.want)
			}
			for i, line := range lines {
				if !strings.HasPrefix(line, c.want[i]) {
					t.Errorf("got  %s\nwant %s", line, c.want[i])
				}
			}
		})
	}
}
