package service_test

import (
	"fmt"
	"strings"
	"testing"
)

const plain = "plain: {dependsOn: [base], manifests: {objects: {settings: {apiVersion: v1, kind: ConfigMap}}}}"

func TestManifestsNeedAnArtifactURL(t *testing.T) {
	setUp(t).refuse(stackOf(chartOf("base", "1.0.0"), plain)+env("dev", ""), "component plain", "spec.artifactURL", "--artifact-url")
}

func TestExportedManifestsNeedNoServer(t *testing.T) {
	f := setUp(t)
	f.apply(document("Cluster", "local", `tenants: [default], artifactURL: "http://stackbridge.example.com"`)+
		stackOf(chartOf("base", "1.0.0"), plain, "last: {dependsOn: [plain], kustomize: {source: charts, ref: {tag: 1.0.0}}}")+
		env("dev", ""), "dev:1+")
	f.activate("dev")
	export, err := f.ExportFlux(f.Context(), "default", "dev")
	f.must(err)
	objects := fmt.Sprintf("%s", export.Objects)
	f.contains(objects, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"settings","namespace":"dev"}}`)
	f.contains(strings.Join(export.Warnings, "\n"), "Kustomization/plain is replaced",
		"Kustomization/last will not wait for Kustomization/plain")
	for _, trace := range []string{"plain", "stackbridge.example.com", "stackbridge-artifacts"} {
		if strings.Contains(objects, trace) {
			t.Errorf("the objects name %s: %s", trace, objects)
		}
	}
}
