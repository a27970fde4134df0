package model

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	cleanYAML = `apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata:
  name: dev
spec:
  stack: shop
  parameters:
    text: |
      é 😀
      <b>
    count: 1000
`
	cleanJSON = `{"apiVersion":"stackbridge.dev/v1alpha1","kind":"Environment","metadata":{"name":"dev","namespace":"default"},` +
		`"spec":{"parameters":{"count":1000,"text":"é 😀\n<b>\n"},"stack":"shop"}}`
)

func TestEverySpellingGivesOneDocument(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for name, text := range map[string]string{
		"clean":           cleanYAML,
		"CRLF":            strings.ReplaceAll(cleanYAML, "\n", "\r\n"),
		"BOM":             "\uFEFF" + cleanYAML,
		"joined BOM":      "# first\n---\n\uFEFF" + cleanYAML,
		"UTF-16LE":        utf16(unicode.LittleEndian, cleanYAML),
		"UTF-16BE JSON":   utf16(unicode.BigEndian, cleanJSON),
		"empty documents": "---\n# nothing\n---\n" + cleanYAML + "---\n\n---\nnull\n",
		"exponent":        strings.Replace(cleanYAML, "1000", "1e3", 1),
		"merge key":       strings.Replace(cleanYAML, "  stack: shop", "  <<: [{stack: shop, parameters: 1}, {stack: other}]", 1),
		"JSON":            cleanJSON,
		"escaped JSON":    strings.NewReplacer("😀", `\ud83d\uDE00`, "/", `\/`, ",", ",\r\n\t").Replace(cleanJSON),
		"flow YAML":       strings.Replace(cleanJSON, `"shop"`, "shop, # comment\n", 1),
		"List":            `{"apiVersion":"v1","kind":"List","metadata":{},"items":[` + cleanJSON + `]}`,
		"from kubectl": strings.Replace(cleanYAML, "  name: dev", `  name: dev
  uid: abc
  generation: 3
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}`, 1) + "status: {phase: Ready}\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := parse(t, text).Environments[0].JSON(); string(got) != cleanJSON {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestUnreadableInput(t *testing.T) {
	value := func(yaml string) string { return strings.Replace(cleanYAML, "1000", yaml, 1) }
	bomb := "{l0: &l0 [x]" + repeat(30, ", l#+: &l#+ [*l#, *l#]") + "}"
	for _, c := range [][2]string{
		{"", "holds no document"},
		{"[1]", "in.yaml:1:1: expected a document"},
		{"metadata: {name: a}", "kind: is required; known: Cluster, Environment, Stack"},
		{"kind: List\nitems: []\nitems: []", "in.yaml:3: duplicate key items"},
		{"kind: List", "a List needs items"},
		{document("Stack", "name: a", "parameters: {a: {enum: ["+repeat(10_000, "#,")+"]}}"), "schemas have more than 10000 values"},
		{document("Stack", "name: a", "parameters: {a: {items: {enum: ["+repeat(1000, "#,")+"]}, default: ["+repeat(1000, "#,")+"]}}"),
			"units to check"},
		{document("Stack", "name: a", "parameters: {a: {pattern: 'a{999}', default: "+strings.Repeat("a", 9000)+"}}"), "units to check"},
		{document("Stack", "name: a", "parameters: {a: {pattern: '"+strings.Repeat("a{999}", 11)+"'}}"), "its patterns cost more"},
		{"kind: stack", `unknown kind "stack"; did you mean "Stack"?`},
		{strings.Replace(cleanYAML, "v1alpha1", "v1beta1", 1), "known: stackbridge.dev/v1alpha1"},
		{strings.Replace(cleanYAML, "name: dev", "name: Dev", 1), `metadata.name: "Dev" is not a name`},
		{strings.Replace(cleanYAML, "name: dev", "name: a--b", 1), "separates a tenant from a name"},
		{strings.Replace(cleanYAML, "spec:", "sepc:", 1), `sepc: unknown field; did you mean "spec"?`},
		{cleanYAML + "---\n" + cleanYAML,
			"in.yaml:16:3: Environment/dev: metadata.name: is given twice, first as Environment/dev (in.yaml:4)"},
		{cleanJSON + "\n" + cleanJSON, "in.yaml:2:75: Environment/dev: metadata.name: is given twice"},
		{value("1\n    count: 2"), "in.yaml:12:5: Environment/dev: spec.parameters.count: duplicate key, first given on line 11"},
		{strings.Replace(cleanJSON, `"text"`, "\n"+`"count"`, 1), "in.yaml:2:1: Environment/dev: spec.parameters.count: duplicate key"},
		{value("${{ a ? b : c }}"), "in.yaml:11: not valid YAML: mapping values are not allowed in this context; quote an expression"},
		{value("1\n\tb: 2"), "in.yaml:12: not valid YAML: found a tab character that violates indentation; indent with spaces"},
		{value("{{ .Values.x }}"), "quote a value that starts with {{"},
		{value("!secret x"), `the YAML tag "!secret" is not supported`},
		{value(".inf"), "JSON has no number .inf"},
		{value("004"), `004 would lose its leading zero; write "004"`},
		{value(strings.Repeat("1", 201) + "." + strings.Repeat("1", 200)), "at most 400 digits"},
		{value("caf\xe9"), "in.yaml:11: the text is not valid Unicode"},
		{"\xff\xfea\x00\x00\xd8b\x00", "not valid Unicode"},
		{value("a\x00"), "in.yaml:11: the text holds a NUL character"},
		{value(`"\0"`), "spec.parameters.count: a NUL character cannot be stored"},
		{value(`"\ud800"`), "invalid Unicode character escape"},
		{strings.Replace(cleanJSON, "😀", `\\\ud83d`, 1), "half of a surrogate pair"},
		{value(strings.Repeat("[", 70) + strings.Repeat("]", 70)), "nested deeper than 64 levels"},
		{value("&a [*a, *a]"), "nested deeper than 64 levels"},
		{value("&a {<<: [*a, *a]}"), "nested deeper than 64 levels"},
		{value(bomb), "with aliases expanded, the input has more than 500000 values"},
		{value(strings.Repeat("x", maxStoredBytes)), "larger than 1 MiB as JSON"},
		{value(strings.Repeat("x", maxWrittenBytes)), "longer than 2 MiB"},
		{strings.Replace(cleanJSON, "😀", strings.Repeat("x", maxWrittenBytes), 1), "longer than 2 MiB"},
		{strings.Repeat("#", MaxInputBytes+1), "larger than 8 MiB"},
		{document("Stack", "name: a", "components:"+repeat(501, "\n  c#: {}")), "has 501 entries, and the limit is 500"},
		{document("Stack", "name: a", "templates: {t: {vars: {v: ["+repeat(70, `"${{ '#`+strings.Repeat("x", 4000)+`' }}",`)+"]}}}"),
			"more than 256 KiB"},
	} {
		t.Run(c[1], func(t *testing.T) {
			_, problems := Parse("", File{"in.yaml", []byte(c[0])})
			wantOne(t, problems, c[1])
		})
	}
}

func TestEveryProblemIsListedAtOnce(t *testing.T) {
	_, problems := validate(input{stack: `
parameters:
  domain: {type: string}
  replicas: {type: integer, default: 1}
components:
  api:
    dependsOn: [bd]
    helm:
      source: oci
      version: 1.10
      values:
        host: ${{ params.domain }}
        size: ${{ params.replcas }}
        sum: ${{ 1 + }}
  db:
    helm: {source: oci, versino: 1.0.0}`,
		env: "parameters: {replicas: many}\nonFailure: continu",
	}.files()...)
	want := `env.yaml:7:3: Environment/dev: spec.onFailure: unknown value "continu"; did you mean "continue"?
stack.yaml:10:19: Stack/shop: spec.components.api.dependsOn[0]: unknown component "bd"; did you mean "db"?
stack.yaml:13:9: Stack/shop: spec.components.api.helm.version: expected a string, got the number 1.10; write "1.10", with the quotes
stack.yaml:16:11: Stack/shop: spec.components.api.helm.values.size: params has no "replcas"; did you mean "replicas"?
stack.yaml:17:11: Stack/shop: spec.components.api.helm.values.sum: ${{ 1 + }}: syntax error: it ends too early
stack.yaml:19:27: Stack/shop: spec.components.db.helm.versino: unknown field; did you mean "version"?
env.yaml:6:3: Environment/dev: spec.parameters.domain: is required, since the stack shop gives it no default
env.yaml:6:16: Environment/dev: spec.parameters.replicas: expected type integer, got a string`
	if problems.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", problems, want)
	}
}

func TestTheListOfProblemsEnds(t *testing.T) {
	_, problems := Parse("", File{Data: []byte(document("Stack", "name: a", repeat(500, "f#: 1\n")))})
	if len(problems) != 101 || problems[100].Message != "there are more problems than these 100" {
		t.Errorf("got %d problems, the last %v", len(problems), problems[len(problems)-1])
	}
}

func TestEnvironmentDefaults(t *testing.T) {
	bundle, problems := Parse("team", File{Data: []byte(strings.Join([]string{
		document("Environment", "name: a", "stack: shop"),
		document("Environment", "name: b, namespace: default", "{stack: shop, timeout: 1.5, onFailure: null}"),
		document("Environment", "name: c",
			"{stack: shop, stackVersion: 2, protected: true, cluster: far, targetNamespace: x, timeout: 1h, onFailure: continue}"),
	}, "---\n"))})
	if problems != nil {
		t.Fatal(problems)
	}
	for i, want := range []string{
		"team shop 0 local team--a 0s hold false", "default shop 0 local b 1m30s hold false", "team shop 2 far x 1h0m0s continue true",
	} {
		e := bundle.Environments[i]
		if got := fmt.Sprintln(e.Tenant, e.Stack, e.StackVersion, e.Cluster,
			e.Namespace, e.Timeout, e.OnFailure, e.Protected); got != want+"\n" {
			t.Errorf("got %swant %s", got, want)
		}
	}
}

func TestClusterDefaults(t *testing.T) {
	wantJSON(t, LocalCluster().Spec, `{"tenants":["default"],"namespaceRole":"stackbridge-deployer"}`)
	c := parse(t, document("Cluster", "name: prod", `git: {url: "ssh://git@example.com/state", path: ./a//b/}`)).Clusters[0]
	wantJSON(t, c.Spec.Git,
		`{"url":"ssh://git@example.com/state","branch":"cluster-prod","path":"a/b",`+
			`"sourceRef":{"name":"flux-system","namespace":"flux-system"}}`)
	if c.Tenant != "" {
		t.Errorf("the tenant is %q", c.Tenant)
	}
}

func TestProblemFindsTheField(t *testing.T) {
	e := parse(t, cleanYAML).Environments[0]
	stored, _ := Parse("", File{Data: e.JSON()})
	got := Problems{e.Problem("spec.stack", "was %s",
		"a"), e.Problem("spec.stackVersion", "x"), stored.Environments[0].Problem("spec.stack", "x")}
	want := "in.yaml:6:3: Environment/dev: spec.stack: was a\n" +
		"in.yaml:5:1: Environment/dev: spec.stackVersion: x\nEnvironment/dev: spec.stack: x"
	if got.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", got, want)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"15": 15 * time.Minute, "0.5": 30 * time.Second, "1h30m": 90 * time.Minute,
		"": 0, "0": 0, "-5": 0, "2d": 0, "5 m": 0, "1ns": 0, "99999999999999": 0,
	} {
		if got, err := ParseDuration(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"api", "db", "dependsOn", "version"}
	for got, want := range map[string]string{"bd": "db", "depends_on": "dependsOn", "Version": "version", "x": "", "web": "", "api": ""} {
		if want != "" {
			want = fmt.Sprintf("; did you mean %q?", want)
		}
		if suggestion := Suggest(got, known); suggestion != want {
			t.Errorf("%s: got %q, want %q", got, suggestion, want)
		}
	}
}
