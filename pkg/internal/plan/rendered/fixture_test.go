package rendered

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

func parse(t testing.TB, text string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for document := range strings.SplitSeq(text, "\n---\n") {
		if strings.TrimSpace(document) == "" {
			continue
		}
		data, err := yaml.YAMLToJSON([]byte(document))
		o := &unstructured.Unstructured{}
		if err == nil {
			err = o.UnmarshalJSON(data)
		}
		if err != nil {
			t.Fatalf("%v in\n%s", err, document)
		}
		objects = append(objects, o)
	}
	return objects
}

// doc is an object with the given further fields, in YAML's flow style.
func doc(apiVersion, kind, metadata, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n---\n", apiVersion, kind, metadata, fields)
}

func configMap(name, data string) string { return doc("v1", "ConfigMap", name, "data: {"+data+"}") }

func workload(kind, spec, pod string) string {
	return doc("apps/v1", kind, "api", "spec: {template: {spec: {"+pod+"}}, "+spec+"}")
}

func deployment(container string) string {
	return workload("Deployment", "", "containers: [{name: api, "+container+"}]")
}

func output(t testing.TB, text string) *Output {
	t.Helper()
	out := &Output{Version: "1.0.0"}
	for _, o := range parse(t, text) {
		switch {
		case o.GetAnnotations()[annotationHook] != "":
			out.Hooks = append(out.Hooks, o)
		case o.GetLabels()["folder"] == "crds":
			out.CRDs = append(out.CRDs, o)
		default:
			out.Objects = append(out.Objects, o)
		}
	}
	return out
}

func releaseWith(t testing.TB, kind, spec string) json.RawMessage {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{kind: " + kind + ", metadata: {name: api}, spec: {" + spec + "}}"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// sideIn is zero for no objects.
func sideIn(t testing.TB, environment, namespace, objects string) Side {
	t.Helper()
	if objects == "" {
		return Side{}
	}
	return Side{
		Release: releaseWith(t, "HelmRelease", ""), Output: *output(t, objects),
		Environment: v1alpha1.EnvironmentRef{Tenant: "default", Name: environment}, Namespace: namespace,
	}
}

func sideOf(t testing.TB, objects string) Side { return sideIn(t, "dev", "shop-dev", objects) }

func secretWith(key, value string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "login"}, "data": map[string]any{key: b64(value)},
	}}
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// withSecret renders a chart with a Secret's value, and with its decoy.
func withSecret(t testing.TB, value string, chart func(value string) string) Side {
	t.Helper()
	s, secret := sideOf(t, chart(value)), secretWith("value", value)
	s.Secrets = append(s.Secrets, secret)
	s.Decoyed = output(t, chart(dataOf(Decoy(secret))["value"]))
	return s
}

// told lists the objects and fields of a part as people get them.
func told(p Part) (lines []string) {
	for _, entry := range p.Entries {
		if len(entry.Lines) == 0 {
			lines = append(lines, entry.Title)
		}
		for _, line := range entry.Lines {
			if line.Within {
				lines = append(lines, Sign(line.Action)+line.Text)
			} else {
				lines = append(lines, entry.Title+" "+Sign(line.Action)+" "+line.Text)
			}
		}
	}
	return lines
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func asJSON(value any) string { return string(plain.Encode(value)) }
