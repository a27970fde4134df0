package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const documents = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec: {components: {apps: %s}}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: dev}
spec: {stack: shop}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: local}
spec: {tenants: [default], configServers: [{tenants: [default], urls: ["https://config.example.com"]}]}
`

// plan renders the one component. Without an answer, a config server's is awaited.
func plan(t *testing.T, component string, answer artifact.Answer) engine.Plan {
	t.Helper()
	bundle, problems := model.Parse("default", model.File{Data: fmt.Appendf(nil, documents, component)})
	envs, more := bundle.Resolve(model.DefaultTimeout)
	problems = append(problems, more...)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var pins []v1alpha1.Pin
	if answer != nil {
		pins = append(pins, v1alpha1.Pin{FloatingRef: envs[0].Components[0].SpringConfig.Query.Ref(), Resolved: answer.Digest()})
	}
	p, err := render.Pinned(envs[0], pins, map[string]artifact.Answer{answer.Digest(): answer})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func shows(t *testing.T, d v1alpha1.Diff, want ...string) {
	t.Helper()
	var got []string
	for _, c := range d.Components {
		got = append(got, fmt.Sprint(c.Name, " ", c.Action))
		for _, f := range c.Fields {
			if c.Action == v1alpha1.ActionUpdate {
				got = append(got, fmt.Sprintf("%s:%s>%s", f.Path, f.From, f.To))
			}
		}
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("the diff shows\n%s\nwant\n%s", got, want)
	}
}

func TestManifestsDifferByField(t *testing.T) {
	const component = "{manifests: {objects: {web: {apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: %s}]}}, %s}}}"
	before := plan(t, fmt.Sprintf(component, "one", "old: {apiVersion: v1, kind: ServiceAccount}"), nil)
	shows(t, diff.Plans(before, plan(t, fmt.Sprintf(component, "two", ""), nil)), "apps update",
		`Pod["web"].spec.containers[0].image:"one">"two"`,
		`ServiceAccount["old"].apiVersion:"v1">`, `ServiceAccount["old"].metadata.name:"old">`)
}

func TestApplicationsDifferOneByOne(t *testing.T) {
	const component = `{springConfig: {server: "https://config.example.com", application: shop, appList: services, label: %s}}`
	at := func(replicas int) artifact.Set {
		return artifact.Set{"Deployment.apps/a": fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)}
	}
	main, next := fmt.Sprintf(component, "main"), fmt.Sprintf(component, "next")
	before := plan(t, main, artifact.Answer{"alpha": at(1), "beta": at(1), "gamma": at(1), "same": at(1)})
	shows(t, diff.Plans(before, plan(t, main, artifact.Answer{"alpha": at(2), "beta": at(3), "delta": at(1), "same": at(1)})),
		"apps/alpha update", `Deployment["a"].spec.replicas:1>2`, "apps/beta update",
		`Deployment["a"].spec.replicas:1>3`, "apps/delta create", "apps/gamma delete")

	awaited := diff.Plans(before, plan(t, next, nil))
	shows(t, awaited, "apps update", `SpringConfig.spec.label:"main">"next"`)
	for _, o := range awaited.Objects {
		if !strings.HasPrefix(o.Object, "SpringConfig/track-") {
			t.Errorf("while the answer is awaited: %v", o)
		}
	}
}
