package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestEventsAndBlameNameTheCommitBehindAResource(t *testing.T) {
	env := parallelEnv(t)
	res, parent := env.UseResources(), "kustomization/"+env.Name
	commit := func(tag string) string {
		t.Helper()
		env.Spec["components"] = "{app: {helm: {values: {tag: " + tag + "}}}}"
		done := res.Commit(res.Documents())
		_, id, _ := strings.Cut(res.First(parent, done).Field("status.lastAppliedRevision"), "sha1:")
		return id
	}
	type origin struct{ Actor, Route, Commit string }
	expect := func(field, commit string, values ...string) {
		t.Helper()
		var blame, events struct{ Items []origin }
		blamed := env.Stackbridge("blame", env.Name, field, "-o", "json").Exits(harness.Done).Stdout()
		harness.Check(t, json.Unmarshal([]byte(blamed), &blame))
		equal(t, "the author of "+field, blame.Items[0], origin{"kubernetes", "resource", commit})
		for _, change := range values {
			env.Stackbridge("events", "environment", env.Name).Exits(harness.Done).Says(field + ": " + change)
		}
		all := env.Stackbridge("events", "environment", env.Name, "--actor", "kubernetes", "-o", "json").Exits(harness.Done).Stdout()
		harness.Check(t, json.Unmarshal([]byte(all), &events))
		equal(t, "the last event's author", events.Items[0], blame.Items[0])
	}
	const tag = "components.app.helm.values.tag"
	env.Components["app"] = chart("memory: 128Mi")
	expect(tag, commit("v1"))
	second := commit("v2")
	expect(tag, second, fmt.Sprintf(`"v1" -> "v2"; via resource@%.7s`, second))

	// Flux's labels stay on the resource.
	res.Kubectl("patch", res.Environment, "--type=merge", "-p", `{"spec": {"components": {"app": {"helm": {"values": {"tag": "v3"}}}}}}`)
	res.First(res.Environment, harness.Generation(3), harness.Is("Ready"))
	expect(tag, "", `"v2" -> "v3"`)
}
