package e2e_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// floating has a component for each kind of reference that can move.
func floating() harness.Fields {
	return harness.Fields{
		"branch": `{extends: overlay, kustomize: {path: ./config}}`,
		"latest": `{extends: overlay, kustomize: {source: artifact, path: ./config}}`,
		"oci":    `{extends: chart, helm: {version: 1.x, values: {replicas: 0}}}`,
		"http":   `{extends: chart, helm: {source: http, version: 1.x, valuesFiles: [values.yaml], values: {replicas: 0}}}`,
	}
}

// runs checks that each of the floating components is at the given version.
func runs(t *testing.T, env *harness.Env, version string) {
	t.Helper()
	for object, field := range map[string]string{"branch": "tag", "latest": "tag", "oci": "version", "http": "version"} {
		equal(t, object, env.Live("configmap/"+object).Field("data."+field), version)
	}
}

func pinned(pins []harness.Pin) []string {
	var resolved []string
	for _, pin := range pins {
		resolved = append(resolved, pin.Resolved)
	}
	return slices.Sorted(slices.Values(resolved))
}

func TestRollbackRestoresThePinsThatRefreshMoved(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		upstream := env.UseUpstream("1h")
		commit, digest := upstream.Publish("1.0.0")
		env.Components = floating()
		env.Spec["updates"] = "manual"
		env.Deploy()
		first := slices.Sorted(slices.Values([]string{commit, digest, "1.0.0", "1.0.0"}))
		equal(t, "the pins", pinned(env.History()[0].Pins), first)
		env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Done).Says("still at revision 1")

		commit, digest = upstream.Publish("1.1.0")
		env.Stackbridge("refresh", env.Name, "--wait", "--reason", "hotfix").
			Exits(harness.Done).Says("revision 2 requested", commit, digest)
		env.Stackbridge("events", "environment", env.Name).Exits(harness.Done).Says("by refresh; reason: hotfix; via api")
		runs(t, env, "1.1.0")

		env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done).Says("GitRepository.spec.ref.commit", `"1.1.0" -> "1.0.0"`)
		runs(t, env, "1.0.0")
		status := env.Status()
		equal(t, "the pins after the rollback", pinned(status.Pins), first)
		equal(t, "the phase", status.Phase, "RolledBack")
		env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Done).Says("no object changes")
	})
}

func TestAMovedBranchMakesARevision(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		upstream := env.UseUpstream("2s")
		upstream.Commit("one")
		env.Components["app"] = overlay("")
		env.Spec["onFailure"] = "rollback"
		env.Deploy()

		// This makes the image a map, so the folder no longer builds.
		bad := upstream.Commit("two: {")
		env.Await("the rollback", func(s harness.Status) bool { return s.Rollback.Phase == "Ready" })
		good := upstream.Commit("three")
		env.Await("the fix", func(s harness.Status) bool { return s.Phase == "Ready" && s.Pins[0].Resolved == good })

		var story []string
		for _, r := range slices.Backward(env.History()) {
			story = append(story, r.Cause+" "+r.Phase)
		}
		equal(t, "the history", story, []string{"environment Ready", "update Failed", "rollback Ready", "update Ready"})
		equal(t, "the failed pin", pinned(env.History()[2].Pins), []string{bad})
		contains(t, "the image", env.Kubectl("get", "deployment/app", "-o", "jsonpath={..image}"), ":three")
	})
}

func TestAPinOutlastsItsBranch(t *testing.T) {
	env := parallelEnv(t)
	upstream := env.UseUpstream("2s")
	pin := upstream.Commit("one")
	env.Components["app"] = floating()["branch"]
	env.Spec["updates"] = "manual"
	env.Deploy()

	head := upstream.Commit("two")
	status := env.Await("an update", func(s harness.Status) bool { return s.Pins[0].Available == head })
	equal(t, "the revision", status.RequestedRevision, 1)
	env.Stackbridge("status", env.Name).Exits(harness.Done).Says("branch main", pin, head)

	upstream.Repo().Git("branch", "--move", "main", "trunk")
	env.Stackbridge("refresh", env.Name).Exits(harness.Failed).Says("keeps its pin "+pin, "still at revision 1")
	env.Components["more"] = floating()["branch"]
	env.Deploy()
	equal(t, "the new component", env.Live("configmap/more").Field("data.tag"), "one")
}

func TestARangeThatMatchesNothingTouchesNothingUntilItDoes(t *testing.T) {
	env := parallelEnv(t)
	upstream := env.UseUpstream("1h")
	upstream.Publish("1.0.0")
	env.Spec["updates"] = "manual"
	env.Components = harness.Fields{"api": chart("replicas: 0"), "web": chart("replicas: 0")}
	env.Deploy()
	env.Components = harness.Fields{"api": `{extends: chart, helm: {source: http, version: 9.x}}`, "web": chart("tag: v2")}
	env.Apply("--wait").Exits(harness.Failed).Says("api Failed", "9.x")
	env.Untouched("helmrelease/api", "helmrelease/web")
	env.Stackbridge("refresh", env.Name).Exits(harness.Failed).Says("cannot be resolved")

	upstream.Publish("9.0.0")
	env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Done)
	equal(t, "api", env.Live("configmap/api").Field("data.version"), "9.0.0")
}

func TestAdoptingAfterARestoreGoesBackToNoOldPin(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	upstream := env.UseUpstream("1h")
	upstream.Publish("1.0.0")
	env.Components = floating()
	env.Spec["updates"] = "manual"
	env.Spec["onFailure"] = "rollback"
	env.Deploy()
	dump := filepath.Join(t.TempDir(), "dump")
	harness.Check(t, env.Server.Dump(t.Context(), dump))
	upstream.Publish("1.1.0")
	env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Done)

	env.Server.Stop()
	harness.Check(t, env.Server.Restore(t.Context(), dump))
	harness.Check(t, env.Server.Start(t.Context()))
	env.AwaitWarning("restored backup")
	env.Components["bad"] = chart("replicas: -1")
	env.Apply("--wait").Exits(harness.Failed).Says("stackbridge adopt")
	env.Stackbridge("adopt", env.Name, "--yes", "--wait").Exits(harness.Failed).Says("spec.replicas")
	equal(t, "the last revision", env.History()[0].Cause, "adopt")
	runs(t, env, "1.1.0")
	for _, object := range []string{"kustomization/branch", "kustomization/latest", "helmrelease/oci", "helmrelease/http"} {
		equal(t, object, env.Live(object).GetGeneration(), 2)
	}
}
