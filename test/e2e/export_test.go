package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestAnExportBecomesReadyUnderFluxAlone(t *testing.T) {
	env := parallelEnv(t)
	// Flux polls dependsOn every 30 s, so there is one such edge. It passes through the chart.
	env.Components = harness.Fields{
		"db":  "{extends: overlay, kustomize: {path: ./config, ref: {branch: main}}}",
		"api": chart("tag: v2", "db"),
		"web": "{extends: overlay, dependsOn: [api], kustomize: {path: ./config}}",
	}
	env.Deploy()
	export := env.Stackbridge("export", env.Name, "--flux").Exits(harness.Done).
		Says("HelmRelease/api will not wait for Kustomization/db", "Kustomization/web will not wait for HelmRelease/api")

	env.Delete().Exits(harness.Done)
	anew := harness.After(env.First("namespace/"+env.Name, harness.Gone))
	env.Kubectl("apply", "--server-side", "-f", savedOutput(t, export))

	env.InOrder(
		env.First("kustomization/db", anew, harness.Ready),
		env.First("configmap/web", anew),
		env.First("kustomization/web", anew, harness.Ready),
	)
	env.First("helmrelease/api", anew, harness.Ready)
	equal(t, "the chart's tag", env.Values("api")["tag"], any("v2"))
	equal(t, "web's dependsOn", env.Kubectl("get", "kustomization/web", "-o", "jsonpath={.spec.dependsOn[*].name}"), "db")
}

func TestAnExportTakesOverWhatIsRunning(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Components = harness.Fields{"api": chart("memory: null"), "web": overlay("")}
	env.Deploy()
	file := savedOutput(t, env.Stackbridge("export", env.Name, "--flux").Exits(harness.Done))

	env.Server.Stop()
	contains(t, "what was applied", env.Kubectl("apply", "--server-side", "--force-conflicts", "-f", file),
		"helmrelease.helm.toolkit.fluxcd.io/api")
	env.First("helmrelease/api", harness.Has("spec.install.strategy.name", "RetryOnFailure"), harness.Ready)
	equal(t, "Helm's revisions", env.Kubectl("get", "helmrelease/api", "-o", "jsonpath={.status.history[*].version}"), "1")
	env.Untouched("kustomization/web")
}

func savedOutput(t *testing.T, command *harness.Command) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "flux.yaml")
	harness.Check(t, os.WriteFile(path, []byte(command.Stdout()), 0o600))
	return path
}

func TestAnExportedReleaseRecoversFromAnAttemptThatWasCutShort(t *testing.T) {
	env := parallelEnv(t)
	env.Components["api"] = chart("state: unready")
	apply := env.Apply("--wait")
	env.LetStart("api")
	apply.Exits(harness.Done)
	file := savedOutput(t, env.Stackbridge("export", env.Name, "--flux").Exits(harness.Done))
	env.Delete().Exits(harness.Done)

	anew := harness.After(env.First("namespace/"+env.Name, harness.Gone))
	env.Kubectl("apply", "--server-side", "-f", file)
	env.HeldPod("api")
	env.Kubectl("annotate", "helmrelease/api", "reconcile.fluxcd.io/requestedAt=now")
	env.First("helmrelease/api", anew, func(e harness.Event) bool {
		return strings.Contains(fmt.Sprint(e.Object["status"]), "HealthCheckCanceled")
	})
	env.LetStart("api")
	env.First("helmrelease/api", anew, harness.Ready)
}

func TestAnExportAppliedElsewhereRunsWhatRanAfterARollback(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	upstream := env.UseUpstream("1h")
	upstream.Commit("tested")
	env.Components = harness.Fields{"api": chart("tag: v1"), "web": overlay("")}
	env.Sources["oci"] = fmt.Sprintf(`{oci: {url: "oci://%s/charts", insecure: true}}`, rig.Registry)
	env.Deploy()
	env.Components["api"] = chart("tag: v2")
	env.Deploy()
	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	upstream.Commit("untested")
	export := env.Stackbridge("export").Exits(harness.Done).Says("left out are version 2 of the stack").Stdout()

	env.Stackbridge("resume", env.Name).Exits(harness.Done)
	env.Delete().Exits(harness.Done)
	env.UseOwnServer(sandbox.ServerOptions{})
	env.ApplyText(export, "--wait").Exits(harness.Done)
	equal(t, "images", env.Kubectl("get", "deployments", "-o", "jsonpath={..image}"), "example.com/app:v1 example.com/app:tested")
}
