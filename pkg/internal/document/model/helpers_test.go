package model

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// document writes a document whose spec, in any style, starts on line 5.
func document(kind, metadata, spec string) string {
	spec = strings.Trim(spec, "\n")
	if spec == "" {
		spec = "{}"
	}
	return fmt.Sprintf("apiVersion: stackbridge.dev/v1alpha1\nkind: %s\nmetadata: {%s}\nspec:\n  %s\n",
		kind, metadata, strings.ReplaceAll(spec, "\n", "\n  "))
}

const sources = `
sources:
  oci: {oci: {url: "oci://registry.example.com/charts"}}
  git: {git: {url: "https://git.example.com/shop", ref: {tag: v1}}}
  repo: {helmRepository: {url: "https://charts.example.com"}}`

// chart is the fields of a complete helm.
const chart = "source: oci, chart: app, version: 1.0.0"

// input is the specs of the Stack shop, its Environment dev and the Cluster local.
// A stack without sources gets the usual ones.
type input struct{ stack, env, cluster string }

// component is an input whose stack has the one component api.
func component(fields string) input { return input{stack: "components: {api: {" + fields + "}}"} }

func (in input) withEnv(env string) input { in.env = env; return in }

func (in input) withCluster(cluster string) input { in.cluster = cluster; return in }

func (in input) files() []File {
	if !strings.Contains(in.stack, "sources:") {
		in.stack += sources
	}
	files := []File{
		{"stack.yaml", []byte(document("Stack", "name: shop", in.stack))},
		{"env.yaml", []byte(document("Environment", "name: dev, labels: {stage: test}", "stack: shop\n"+strings.Trim(in.env, "\n")))},
	}
	if in.cluster != "" {
		files = append(files, File{"cluster.yaml", []byte(document("Cluster", "name: local", in.cluster))})
	}
	return files
}

// validate does what the command of that name does.
func validate(files ...File) ([]*Resolved, Problems) {
	bundle, problems := Parse("", files...)
	resolved, more := bundle.Resolve(DefaultTimeout)
	return resolved, append(problems, more...)
}

func (in input) resolve(t testing.TB) *Resolved {
	t.Helper()
	resolved, problems := validate(in.files()...)
	if problems != nil {
		t.Fatal(problems)
	}
	return resolved[0]
}

func parse(t testing.TB, text string) *Bundle {
	t.Helper()
	bundle, problems := Parse("", File{"in.yaml", []byte(text)})
	if problems != nil {
		t.Fatal(problems)
	}
	return bundle
}

func wantJSON(t *testing.T, value any, want string) {
	t.Helper()
	var got strings.Builder
	encoder := json.NewEncoder(&got)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil || strings.TrimSpace(got.String()) != want {
		t.Errorf("got  %swant %s (%v)", &got, want, err)
	}
}

// wantOne checks that there is one problem, and so no noise after it.
func wantOne(t *testing.T, problems Problems, want string) {
	t.Helper()
	if len(problems) != 1 || !strings.Contains(problems.Error(), want) {
		t.Errorf("want one problem with\n%s\ngot %d:\n%.2000v", want, len(problems), problems)
	}
}

// refusals maps a part of the only problem to the input that has it.
func refusals(t *testing.T, cases map[string]input) {
	t.Helper()
	for want, in := range cases {
		t.Run(want, func(t *testing.T) {
			resolved, problems := validate(in.files()...)
			wantOne(t, problems, want)
			if len(resolved) > 0 {
				t.Error("the environment resolved all the same")
			}
		})
	}
}

// repeat joins format, filled with each number below n.
func repeat(n int, format string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.NewReplacer("#+", fmt.Sprint(i+1), "#", fmt.Sprint(i)).Replace(format))
	}
	return out.String()
}
