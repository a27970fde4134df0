package components_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const documents = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  sources:
    oci: {oci: {url: "oci://registry.example.com/charts"}}
    http: {helmRepository: {url: "https://charts.example.com"}}
    git: {git: {url: "https://git.example.com/shop", ref: {commit: 0123456789abcdef0123456789abcdef01234567}}}
  components:
    a: {helm: {source: oci, chart: a, version: 1.0.0, values: {image: "registry.example.com:5000/a:2.1"}}}
    b: {dependsOn: [a], helm: {source: http, chart: b, version: 3.0.0, values: {image: {tag: 7}}}}
    c: {dependsOn: [a, b], helm: {source: git, chart: ./c, values: {image: "registry.example.com:5000/c"}}}
    d: {kustomize: {source: git, ref: {tag: v4}, images: {app: {newTag: "5.0"}}}}
    e: {manifests: {objects: {x: {apiVersion: v1, kind: ConfigMap, metadata: {name: x}}}}}
    f: {secret: {generate: {password: {length: 32}}}}
    g: {helm: {source: oci, chart: a, version: 9.0.0}}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: dev}
spec: {stack: shop}
`

func TestVersionsAreThoseDelivered(t *testing.T) {
	bundle, problems := model.Parse("default", model.File{Name: "shop.yaml", Data: []byte(documents)})
	envs, more := bundle.Resolve(model.DefaultTimeout)
	if len(problems)+len(more) > 0 {
		t.Fatal(problems, more)
	}
	plan, err := render.Environment(envs[0])
	if err != nil {
		t.Fatal(err)
	}
	inventory := engine.Inventory{}
	for _, n := range plan.Nodes {
		if n.Component != "g" {
			inventory[n.ID] = engine.Entry{Node: n}
		}
	}
	var got []string
	for _, c := range components.Of(plan, inventory) {
		got = append(got, fmt.Sprint(c.Name, " ", c.Type, c.DependsOn, c.Version.Source, " ", len(c.Objects)))
	}
	want := "a Helm[]1.0.0 2, d Kustomize[]v4 2, e Manifests[] 3, f Secret[] 1, g Helm[] 0, b Helm[a]3.0.0 3, c Helm[a b]0123456 3"
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}
