package customresource

import (
	"strings"
	"testing"
)

func TestDocumentOfAResource(t *testing.T) {
	const (
		tools = `annotations: {meta.helm.sh/release-name: apps}, labels: {stage: dev, kustomize.toolkit.fluxcd.io/name: apps, ` +
			`helm.sh/chart: apps-1, app.kubernetes.io/managed-by: Helm, notfluxcd.io/a: b}`
		applied = `annotations: {kubectl.kubernetes.io/last-applied-configuration: ` +
			`'{"spec": {"a": {"lost": null, "edited": null, "removed": 1}, "list": [{"lost": null}]}}'}`
	)
	for name, c := range map[string]struct{ kind, metadata, spec, want string }{
		"an Environment keeps its own labels": {
			"Environment", tools, "", `"metadata":{"labels":{"notfluxcd.io/a":"b","stage":"dev"},"name":"x"}`,
		},
		"a Stack's make no version":     {"Stack", tools, "", `"metadata":{"name":"x"}`},
		"nulls and unknown fields stay": {"Stack", "", "a: null, b: 9007199254740993", `"spec":{"a":null,"b":9007199254740993}`},
		"kubectl's nulls come back": {
			"Stack", applied, "a: {edited: 1}, list: [{}]", `"spec":{"a":{"edited":1,"lost":null},"list":[{"lost":null}]}`,
		},
	} {
		obj := object(c.kind, "name: x, "+c.metadata, c.spec)
		if got := string(documentOf(obj)); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s lacks %s", name, got, c.want)
		}
	}
}
