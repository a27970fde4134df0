package service_test

import (
	"strings"
	"testing"
)

func TestChangesThatShareAValueAreBothKept(t *testing.T) {
	const text = `"${{ params.a }}-${{ params.b }}"`
	stack := func(value string) string {
		return document("Stack", "shop", `
  parameters: {a: {type: integer, default: 0}, b: {type: integer, default: 0}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0, values: {v: `+value+`}}}}`)
	}
	a, both := env("dev", "parameters: {a: 1}"), env("dev", "parameters: {a: 1, b: 2}")
	for name, test := range map[string]struct {
		value, mine, later string
		kept               bool
	}{
		"a string":                   {text, a, both, true},
		"a list":                     {`[{x: "${{ params.a }}"}, "${{ params.b }}"]`, a, both, true},
		"the Stack, then a value":    {text, stack(strings.Replace(text, "-", "+", 1)), a, true},
		"a value, then the Stack":    {text, a, stack(strings.Replace(text, "-", "+", 1)), true},
		"the same parameter again":   {text, a, env("dev", "parameters: {a: 2, b: 2}"), false},
		"the parameter taken back":   {text, a, env("dev", "parameters: {b: 2}"), false},
		"the other wins over it":     {`"${{ params.b > 0 ? params.b : params.a }}"`, a, both, false},
		"the Stack stops reading it": {text, a, stack(`"${{ params.b }}"`), false},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.apply(stack(test.value)+env("dev", ""), "dev:1+")
			f.apply(test.mine, "dev:2+")
			f.apply(test.later, "dev:3+")
			f.activate("dev")
			if s := f.status(2); (s.RequestedRevision == 3) != test.kept {
				t.Errorf("revision %d is %s: %s", s.RequestedRevision, s.Phase, s.Message)
			}
		})
	}
}
