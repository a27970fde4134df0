package renderer

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	fluxtar "github.com/fluxcd/pkg/tar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var repository = files{
	"base/kustomization.yaml":  "{resources: [app.yaml], images: [{name: example.com/app, newName: mirror/app, newTag: base}]}",
	"base/app.yaml":            deployment,
	"prod/Kustomization":       "{resources: [../base], namePrefix: own-, configMapGenerator: [{name: env, envs: [a b.env]}]}",
	"prod/a b.env":             "COLOUR=blue",
	"extra/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [extra.yaml]}",
	"extra/extra.yaml":         configMap("extra", ""),
	"plain/z.yml":              configMap("z", ""),
	"plain/deep/er/a.yaml":     configMap("a", ""),
	"plain/deep.yaml":          configMap("deep", ""),
	"plain/own/Kustomization":  "resources: [used.yaml]",
	"plain/own/used.yaml":      configMap("used", ""),
	"plain/own/unused.yaml":    configMap("unused", ""),
	"plain/README.md":          "Not: YAML: at all",
	"empty/README.md":          "",
	"bare/kustomization.yml":   "configMapGenerator: [{name: only, literals: [a=b]}]",
}

func TestOverlayIsBuiltAsFluxsLibraryBuildsIt(t *testing.T) {
	for _, spec := range []string{
		"path: ./plain",
		"{path: /plain/, targetNamespace: there, nameSuffix: -b, buildMetadata: [originAnnotations]}",
		"path: empty",
		"path: ../../bare",
		"{path: prod, namePrefix: a-, components: [../extra, ../absent], ignoreMissingComponents: true}",
		"{path: base, images: [{name: example.com/app, digest: 'sha256:abc'}, {name: example.com/side, newName: other}]}",
		"{path: base, images: [{name: example.com/app, newName: other}]}",
		`{path: prod, patches: [
			{target: {group: apps, kind: Deployment, name: ".*app"}, patch: "- {op: add, path: /spec/replicas, value: 2}"},
			{target: {labelSelector: a=b}, patch: "- {op: remove, path: /spec}"}]}`,
	} {
		t.Run(spec, func(t *testing.T) {
			job := overlayJob(repository, spec)
			var k kustomizev1.Kustomization
			var plain unstructured.Unstructured
			must(0, json.Unmarshal(job.Release, &k))
			must(0, json.Unmarshal(job.Release, &plain))

			disk := must(filepath.EvalSymlinks(t.TempDir()))
			must(0, fluxtar.Untar(bytes.NewReader(job.Artifact.Data), disk))
			onDisk := filepath.Join(disk, filepath.Join("/", k.Spec.Path))
			must(fluxkustomize.NewGenerator(disk, plain).WriteFile(onDisk))
			const remoteBases = false
			want := must(asApplied(must(fluxkustomize.SecureBuild(disk, onDisk, remoteBases)), &k))

			name, kustomization, err := generate(must(untar(job.Artifact.Data)), within(k.Spec.Path), k.Spec)
			must(0, err)
			equal(t, string(kustomization), string(must(os.ReadFile(filepath.Join(onDisk, name)))))
			equal(t, succeeds(t, shared, job, nil).Objects, wrap(want))
		})
	}
}

func TestOverlayIsAsFluxAppliesIt(t *testing.T) {
	out := succeeds(t, shared, overlayJob(files{
		"a.yaml": deployment,
		"b.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: plain}, stringData: {a: b}}",
		"c.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: sealed}, stringData: {a: 'ENC[x]'}, sops: {mac: 'ENC[y]'}}",
		"d.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}",
	}, "{targetNamespace: there, commonMetadata: {labels: {team: a}, annotations: {note: b}}}"), nil)

	equal(t, out.Version, "main@sha1:abc")
	equal(t, names(out.Objects), "Secret/plain Secret/sealed Deployment/app Widget/w")
	equalYAML(t, out.Objects[0].Object, `
apiVersion: v1
kind: Secret
metadata:
  name: plain
  creationTimestamp: null
  namespace: there
  labels: {team: a, kustomize.toolkit.fluxcd.io/name: web, kustomize.toolkit.fluxcd.io/namespace: shop}
  annotations: {note: b}
data: {a: Yg==}`)
	sealed := out.Objects[1].Object
	equal(t, text(sealed, "stringData", "a")+text(sealed, "sops", "mac"), "ENC[x]ENC[y]")
}

func TestSubstitution(t *testing.T) {
	overlay := files{
		"a.yaml": configMap("a", "data:\n  said: ${a} ${b} ${c} ${d:=default}"),
		"b.yaml": configMap("b", "  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata:\n  said: ${a}"),
	}
	cluster := holding(map[string]string{"ConfigMap/shop/first": "data: {a: first, b: first}", "Secret/shop/second": "data: {b: c2Vjb25k}"})
	job := overlayJob(overlay, `postBuild: {substitute: {c: inline},
  substituteFrom: [{kind: ConfigMap, name: first}, {kind: Secret, name: second}, {kind: Secret, name: absent, optional: true}]}`)
	out := succeeds(t, shared, job, cluster)
	equal(t, said(out), "first second inline default")
	equal(t, text(out.Objects[1].Object, "data", "said"), "${a}")

	fails(t, shared, job, nil, "substitute from 'ConfigMap/first' error")
	fails(t, shared, overlayJob(overlay, "postBuild: {substitute: {a: x}}"), nil, `variable not set (strict mode): "b"`)
}

func TestOverlaysSchemaIsForgotten(t *testing.T) {
	overlay := files{
		"w.yaml":     "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, parts: [{name: a}]}",
		"patch.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, parts: [{name: b}]}",
		"schema.json": `{"definitions": {"Widget": {"type": "object",
			"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
			"properties": {"parts": {"type": "array", "items": {"type": "object"},
				"x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}`,
	}
	parts := func(more string) any {
		overlay["kustomization.yaml"] = "resources: [w.yaml]\npatches: [{path: patch.yaml}]\n" + more
		return succeeds(t, shared, overlayJob(overlay, "{}"), nil).Objects[0].Object["parts"]
	}
	equalYAML(t, parts("openapi: {path: schema.json}"), "[{name: b}, {name: a}]")
	equalYAML(t, parts(""), "[{name: b}]")
}

func TestFaultsOfAnOverlay(t *testing.T) {
	with := func(kustomization string) Job { return overlayJob(files{"kustomization.yaml": kustomization}, "{}") }
	entry := func(header tar.Header) Job {
		job := overlayJob(nil, "{}")
		job.Artifact.Data = pack("", nil, &header)
		return job
	}
	const function = `"{apiVersion: a/v1, kind: B, metadata: {name: c, annotations: {config.kubernetes.io/function: 'exec: {path: ./x}'}}}"`
	for cause, job := range map[string]Job{
		"the source has no folder ./absent":  overlayJob(repository, "path: ./absent"),
		"absent.yaml: file does not exist":   with("resources: [absent.yaml]"),
		"values.yaml":                        overlayJob(files{"values.yaml": "replicas: 2"}, "{}"),
		"must specify --enable-helm":         with("helmCharts: [{name: a}]"),
		"external plugins disabled":          with("generators: [" + function + "]"),
		"must be local and relative":         overlayJob(repository, "{path: base, components: [/extra]}"),
		"link.yaml is a symbolic link":       entry(tar.Header{Name: "link.yaml", Typeflag: tar.TypeSymlink, Linkname: "other.yaml"}),
		`"../up.yaml" is outside it`:         entry(tar.Header{Name: "../up.yaml"}),
		"/sibling.txt is outside the source": with("configMapGenerator: [{name: a, files: [../sibling.txt]}]"),
	} {
		t.Run(cause, func(t *testing.T) { fails(t, shared, job, nil, cause) })
	}
}
