package e2e_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stackbridge/stackbridge/test/harness"
)

// renderedChange is one of a reply's "rendered".
type renderedChange struct {
	Component, Action, From, To, Problem string
	Environments                         []struct{ Name string }
	Notes                                []struct{ Reason, Object, Message string }
	Objects                              []renderedObject
	Record                               struct{ Ready, Failed int }
}

type renderedObject struct {
	Kind, Name, Action, Hook string
	Content                  map[string]any
	Fields                   []struct {
		Path     string
		From, To any
		Volatile bool
	}
}

// renderedBy reads them from a command's JSON, by component.
func renderedBy(t *testing.T, command *harness.Command) map[string]renderedChange {
	t.Helper()
	var reply struct{ Rendered []renderedChange }
	harness.Check(t, json.Unmarshal([]byte(command.Stdout()), &reply))
	changes := map[string]renderedChange{}
	for _, change := range reply.Rendered {
		changes[change.Component] = change
	}
	return changes
}

func renderedDiff(env *harness.Env, flags ...string) *harness.Command {
	return env.Stackbridge(append([]string{"diff", "-f", env.File(), "--rendered"}, flags...)...)
}

// deployAsRendered renders components that are new, releases them, and compares what Flux has applied.
func deployAsRendered(t *testing.T, env *harness.Env, added harness.Fields) map[string]renderedChange {
	t.Helper()
	maps.Copy(env.Components, added)
	changes := renderedBy(t, renderedDiff(env, "-o", "json").Exits(harness.Done))
	env.Deploy()
	for name, component := range added {
		if len(changes[name].Objects) == 0 {
			t.Fatalf("nothing was rendered for %s", name)
		}
		if strings.Contains(component, "helm:") {
			equal(t, "what Helm has applied for "+name, cmp.Diff(created(changes[name]), helmManifest(t, env, name)), "")
		} else {
			equalsKustomization(t, env, name, created(changes[name]))
		}
	}
	return changes
}

// created gives the objects of a change by KIND/NAME, without hooks.
func created(change renderedChange) map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, o := range change.Objects {
		if o.Hook == "" {
			objects[o.Kind+"/"+o.Name] = o.Content
		}
	}
	return objects
}

// helmManifest reads Helm's record, with the marks that Helm adds as it applies, and without the annotation that a diff leaves out.
func helmManifest(t *testing.T, env *harness.Env, release string) map[string]map[string]any {
	t.Helper()
	manifest := env.Start("helm", "get", "manifest", release, "--namespace", env.Name).Exits(harness.Done).Stdout()
	objects := map[string]map[string]any{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var obj unstructured.Unstructured
		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		harness.Check(t, err)
		if len(obj.Object) == 0 {
			continue
		}
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", "stackbridge.dev/chart")
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(),
			labels.Set{"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": env.Name}))
		dropNulls(obj.Object)
		objects[obj.GetKind()+"/"+obj.GetName()] = obj.Object
	}
}

// dropNulls does as the API server does.
func dropNulls(value any) {
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, field any) bool { return field == nil })
		dropNulls(slices.Collect(maps.Values(v)))
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}

// equalsKustomization applies objects in Flux's name, in a dry run.
// That changes nothing only if each has just the fields that Flux has applied.
func equalsKustomization(t *testing.T, env *harness.Env, name string, objects map[string]map[string]any) {
	t.Helper()
	var applied []string
	for id := range strings.FieldsSeq(env.Kubectl("get", "kustomization", name, "-o", "jsonpath={.status.inventory.entries[*].id}")) {
		parts := strings.Split(id, "_")
		applied = append(applied, parts[3]+"/"+parts[1])
	}
	equal(t, "the objects of "+name, slices.Sorted(maps.Keys(objects)), slices.Sorted(slices.Values(applied)))
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": slices.Collect(maps.Values(objects))})
	harness.Check(t, err)
	read := func(args ...string) (items []map[string]any) {
		var reply unstructured.UnstructuredList
		output := env.Feed(string(list), "kubectl", append(args, "-f", "-", "-o", "json")...).Exits(0).Stdout()
		harness.Check(t, json.Unmarshal([]byte(output), &reply))
		if len(objects) == 1 && len(reply.Items) == 0 {
			// kubectl prints a single object without a list.
			reply.Items = []unstructured.Unstructured{{Object: reply.Object}}
		}
		for _, item := range reply.Items {
			// Controllers write these meanwhile.
			annotations := item.GetAnnotations()
			delete(annotations, "deployment.kubernetes.io/revision")
			delete(item.Object, "status")
			item.Object["metadata"] = fmt.Sprint(item.GetName(), item.GetLabels(), annotations)
			items = append(items, item.Object)
		}
		equal(t, "objects read", len(items), len(objects))
		return items
	}
	tried := read("apply", "--server-side", "--dry-run=server", "--field-manager=kustomize-controller")
	equal(t, "what applying "+name+" would change", cmp.Diff(read("get"), tried), "")
}

// publishRendered gives env sources of its own, with the charts and the overlay of testdata/rendered.
func publishRendered(t *testing.T, env *harness.Env, versions ...string) {
	t.Helper()
	env.UseUpstream("10m")
	for _, version := range versions {
		harness.Check(t, rig.PushChart(t.Context(), "testdata/rendered/chart", env.Name, version))
		harness.Check(t, rig.PublishChart(t.Context(), "testdata/rendered/chart", env.Name, version))
	}
	_, err := rig.PushGit(t.Context(), "testdata/rendered", env.Name, "main", "")
	harness.Check(t, err)
}

func TestWhatIsRenderedIsWhatFluxThenApplies(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		publishRendered(t, env, "1.0.0")
		env.Components["palette"] = configMaps("colour: teal", "palette")
		env.Deploy()

		const release = `release: {
			valuesFrom: [{kind: ConfigMap, name: settings}, {kind: ConfigMap, name: settings, valuesKey: size, targetPath: size}],
			commonMetadata: {labels: {team: pay}, annotations: {note: kept}},
			postRenderers: [{kustomize: {
				images: [{name: store, newName: mirror/store}],
				patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 0}]'}]}}]}`
		const kustomization = `images: {web: {newTag: v7}}, kustomization: {components: [../audited], namePrefix: my-,
			commonMetadata: {labels: {team: pay}}, postBuild: {substituteFrom: [{kind: ConfigMap, name: palette}]}}`
		oneLine := strings.NewReplacer("\n", " ", "\t", "").Replace
		changes := deployAsRendered(t, env, harness.Fields{
			"settings":  configMaps(`values.yaml: "{greeting: from afar, tag: v2}", size: large`, "settings"),
			"from-oci":  "{helm: {source: oci, chart: store, version: 1.0.0, values: {tag: v3}, " + oneLine(release) + "}}",
			"from-http": "{helm: {source: http, chart: store, version: '1.x', values: {search: {enabled: true}, global: {region: south}}}}",
			"from-git":  "{helm: {source: git, chart: ./chart, values: {sessions: {enabled: false}}}}",
			"overlay":   "{kustomize: {source: git, path: ./overlay/prod, " + oneLine(kustomization) + "}}",
		})
		data, _ := created(changes["from-oci"])["ConfigMap/from-oci"]["data"].(map[string]any)
		equal(t, "what it has read", []any{data["found"], data["greeting"], data["size"]}, []any{"teal", "from afar", "large"})

		// Only what the chart reads changes, and the upgrade is the release's second revision.
		env.Components["settings"] = configMaps(`values.yaml: "{greeting: from nearby}", size: large`, "settings")
		upgrade := renderedBy(t, renderedDiff(env, "-o", "json").Exits(harness.Done))["from-oci"]
		want := helmManifest(t, env, "from-oci")
		equal(t, "objects that change", len(upgrade.Objects), 1)
		for _, f := range upgrade.Objects[0].Fields {
			harness.Check(t, unstructured.SetNestedField(want["ConfigMap/from-oci"], f.To, strings.Split(f.Path, ".")...))
		}
		env.Deploy()
		equal(t, "what Helm has upgraded to", cmp.Diff(want, helmManifest(t, env, "from-oci")), "")
	})
}

func TestPublicChartsAndOverlaysAreRenderedAsFluxAppliesThem(t *testing.T) {
	for name, project := range map[string]struct{ variable, chart, values, overlay string }{
		"podinfo": {"SANDBOX_PODINFO", "charts/podinfo", "redis: {enabled: true}, ingress: {enabled: true}", "kustomize"},
		"onlineboutique": {
			"SANDBOX_BOUTIQUE", "helm-chart", "networkPolicies: {create: true}, frontend: {externalService: false}", "kustomize",
		},
	} {
		checkout := os.Getenv(project.variable)
		for kind, component := range map[string]string{
			"chart":   fmt.Sprintf(`{wait: false, helm: {source: oci, chart: %s, version: "*", values: {%s}}}`, name, project.values),
			"overlay": "{wait: false, kustomize: {source: artifact, kustomization: {wait: false}}}",
		} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				if checkout == "" {
					t.Skipf("%s does not name a checkout", project.variable)
				}
				env := parallelEnv(t)
				env.UseUpstream("10m")
				harness.Check(t, rig.PushChart(t.Context(), filepath.Join(checkout, project.chart), env.Name, ""))
				_, err := rig.PushArtifact(t.Context(), filepath.Join(checkout, project.overlay), env.Name+"/deploy", "latest")
				harness.Check(t, err)
				changes := deployAsRendered(t, env, harness.Fields{"app": component})
				t.Logf("%d objects", len(created(changes["app"])))
			})
		}
	}
}
