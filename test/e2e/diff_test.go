package e2e_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestDiffListsWhatThenChangesInTheCluster(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		config := func(more string) string { return "{extends: overlay, kustomize: {path: ./config, " + more + "}}" }
		env.Components = harness.Fields{"same": config(""), "edited": config(""), "dropped": config(""), "swapped": chart("")}
		env.Deploy()
		before := liveObjects(t, env)

		delete(env.Components, "dropped")
		env.Components["edited"] = config("substitute: {tag: v2}")
		env.Components["added"] = config("")
		env.Components["swapped"] = config("")
		env.Spec["namespace"] = "{quota: {pods: 10}}"
		env.Apply("--dry-run").Exits(harness.BadInput).Says("pass --allow-replace")
		env.Stackbridge("diff", "-f", env.File(), "--exit-code").Exits(1).
			Says("! swapped replaced", "needs --allow-replace", "- dropped removed", `+ Kustomization.spec.postBuild.substitute.tag: "v2"`)
		var preview struct{ Diffs []objectDiff }
		previewJSON := env.Stackbridge("diff", "-f", env.File(), "-o", "json").Exits(harness.Done).Stdout()
		harness.Check(t, json.Unmarshal([]byte(previewJSON), &preview))

		env.Apply("--allow-replace", "--wait").Exits(harness.Done)
		changed := changesBetween(before, liveObjects(t, env))
		equal(t, "objects changed", len(changed), 7)
		equal(t, "the diff of the files", preview.Diffs[0].actions(), changed)

		var past objectDiff
		pastJSON := env.Stackbridge("diff", env.Name, "--revisions", "1..2", "-o", "json").Exits(harness.Done).Stdout()
		harness.Check(t, json.Unmarshal([]byte(pastJSON), &past))
		equal(t, "the diff of the revisions", past.actions(), changed)
		env.Stackbridge("diff", "-f", env.File(), "--exit-code").Exits(harness.Done)
	})
}

type objectDiff struct {
	Objects []struct{ Object, Action string }
}

func (d objectDiff) actions() map[string]string {
	actions := map[string]string{}
	for _, o := range d.Objects {
		actions[o.Object] = o.Action
	}
	return actions
}

// liveObjects gives the identity and generation of each KIND/NAME, as the API server has them.
func liveObjects(t *testing.T, env *harness.Env) map[string]string {
	t.Helper()
	objects := map[string]string{}
	for line := range strings.Lines(env.Kubectl("get",
		"ocirepositories,gitrepositories,helmreleases,kustomizations,resourcequotas,rolebindings",
		"-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.uid} {.metadata.generation}{"\n"}{end}`)) {
		name, state, _ := strings.Cut(line, " ")
		objects[name] = state
	}
	return objects
}

func changesBetween(before, after map[string]string) map[string]string {
	all, changed := maps.Clone(before), map[string]string{}
	maps.Copy(all, after)
	for name := range all {
		switch was, is := before[name], after[name]; {
		case was == "":
			changed[name] = "create"
		case is == "":
			changed[name] = "delete"
		case was != is:
			changed[name] = "update"
		}
	}
	return changed
}
