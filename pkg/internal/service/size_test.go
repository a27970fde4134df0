package service_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// sized is a Stack whose component app can use the parameter text, and does so twice unless the parameter once is set.
func sized(text, app string) string {
	return document("Stack", "shop", fmt.Sprintf(`parameters: {text: {type: string, default: %q}, once: {type: boolean, default: false}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}}, components: {app: {%s}}`, text,
		strings.NewReplacer("ONE", `"${{ params.text }}"`, "TWO", `"${{ params.once ? '' : params.text }}"`).Replace(app)))
}

const twice = "helm: {source: charts, chart: api, version: 1.0.0, values: {a: ONE, b: TWO}}"

func TestWhatKubernetesWouldRefuseForItsSizeIsRefused(t *testing.T) {
	letters := func(n int) string { return strings.Repeat("x", n) }
	noise := make([]byte, 450_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	object := func(fields string) string { return "manifests: {objects: {big: {" + fields + "}}}" }
	for name, c := range map[string]struct{ stack, want string }{
		"values": {sized(letters(900_000), twice), "HelmRelease/app is too large"},
		"substitute": {
			sized(letters(900_000), "kustomize: {source: charts, ref: {tag: v1}, substitute: {A: ONE, B: TWO}}"),
			"Kustomization/app",
		},
		"record": {sized(base64.StdEncoding.EncodeToString(noise), twice), "the Secret in which Helm keeps"},
		"ConfigMap": {
			sized(letters(600_000), object("apiVersion: v1, kind: ConfigMap, data: {a: ONE, b: TWO}")),
			"ConfigMap/big is too large",
		},
		"resource": {sized(letters(900_000), object("apiVersion: a.io/v1, kind: A, spec: {a: ONE, b: TWO}")), "A.a.io/big is too large"},
		"annotation": {
			sized(letters(150_000), object("apiVersion: v1, kind: Service, metadata: {annotations: {a: ONE, b: TWO}}")),
			"its annotations",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.apply(document("Cluster", "local", `tenants: [default], artifactURL: "http://stackbridge.example.com"`), "")
			f.refuse(c.stack+env("dev", ""), "component app", c.want)
			f.apply(c.stack+env("dev", "parameters: {once: true}"), "dev:1+")
		})
	}
}

func TestAStacksNewVersionAndAnOverrideAreRefusedForSizeToo(t *testing.T) {
	f := setUp(t)
	large := strings.Repeat("x", 900_000)
	f.apply(sized("small", twice)+env("dev", ""), "dev:1+")
	f.refuse(sized(large, twice), "HelmRelease/app is too large")

	f.apply(sized(large, twice)+env("dev", "parameters: {once: true}"), "dev:2+")
	_, err := f.Set(f.Context(), "default", "dev", setRequest("once=false"))
	f.contains(fmt.Sprint(err), "HelmRelease/app is too large")
	if f.status(0).RequestedRevision != 2 {
		t.Error("the refusal has made a revision")
	}
}
