package springconfig

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	for _, value := range []string{
		"yes", "'yes'", "Off", "n", "True", "~", "0644", "0x1F", "1_000", "1.10", "1e3", "-7", "9007199254740993", "2024-01-02", "12:30",
		"!!str 1", "!!binary aGk=", "|\n    on\n    two", "{1: a, on: b}", "{a: 1, a: 2}",
		"[&m {a: 1, b: 1}, {<<: [*m, {a: 3, c: 3}], b: 2}]",
	} {
		text := configMap + value + "\n"
		want, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, spelling := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
			"---\n# nothing\n---\n\uFEFF" + text + "---\nnull\n"} {
			objects, err := readObjects(spelling, "shop")
			if got := objects["ConfigMap/settings"]; string(got) != string(want) {
				t.Errorf("%q gives %s (error: %v), want %s", spelling, got, err, want)
			}
		}
	}
}
