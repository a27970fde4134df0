package model

import "testing"

func objects(text string) input { return component("manifests: {objects: {" + text + "}}") }

const configMap = "{apiVersion: v1, kind: ConfigMap}"

func TestManifestsRefusals(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}}"
	refusals(t, map[string]input{
		"objects.a: a Secret would be stored":   objects("a: " + secret),
		"objects.all: a Secret would be stored": objects("all: {apiVersion: v1, kind: List, items: [" + secret + "]}"),
		"a Namespace is not applied":            objects("a: {apiVersion: v1, kind: Namespace}"),
		"ConfigMap/a is there twice":            objects("a: " + configMap + ", b: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"),
		"names another namespace than dev":      objects("a: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: other}}"),
		"needs an apiVersion and a kind":        objects("a: {kind: ConfigMap}"),
		"needs an object":                       objects(""),
		"must be PEM certificates":              objects("a: " + configMap).withCluster("{tenants: [default], artifactCA: text}"),
	})
}

func TestANullRemovesAnObject(t *testing.T) {
	in := objects("a: " + configMap + ", b: " + configMap).withEnv("components: {api: {manifests: {objects: {b: null}}}}")
	wantJSON(t, in.resolve(t).Components[0].Manifests.Objects,
		`{"ConfigMap/a":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}}`)
}

func TestACRDIsNotPrunedUnlessItSaysSo(t *testing.T) {
	for metadata, prune := range map[string]string{"": "disabled", "annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}": "enabled"} {
		in := objects("a: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {" + metadata + "}}")
		wantJSON(t, in.resolve(t).Components[0].Manifests.Objects["CustomResourceDefinition.apiextensions.k8s.io/a"],
			`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",`+
				`"metadata":{"annotations":{"kustomize.toolkit.fluxcd.io/prune":"`+prune+`"},"name":"a"}}`)
	}
}

func TestAStackWithASecretIsRefusedWithoutAnEnvironment(t *testing.T) {
	_, problems := Parse("",
		File{"in.yaml", []byte(document("Stack", "name: shop", "templates: {a: {manifests: {objects: {a: {kind: Secret}}}}}"))})
	wantOne(t, problems, "objects.a: a Secret would be stored")
}
