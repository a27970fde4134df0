package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// A control plane is costly, so these take turns on one. The first needs it empty, and the last halts it.
func TestSecondControlPlane(t *testing.T) {
	t.Parallel()
	plane, err := rig.StartControlPlane(t.Context(), sandbox.ControlPlaneOptions{StockFlux: true})
	harness.Check(t, err)
	t.Cleanup(plane.Halt)

	t.Run("is rebuilt from a branch", func(t *testing.T) { testRebuild(t, plane) })
	t.Run("rolls out on stock flags", func(t *testing.T) { testStockFlags(t, plane) })
	t.Run("follows its kubeconfig", func(t *testing.T) { testRotation(t, plane) })
	t.Run("is down alone", func(t *testing.T) { testOneClusterDown(t, plane) })
}

func testRebuild(t *testing.T, plane *sandbox.ControlPlane) {
	env := rig.NewEnv(t, harness.Direct)
	branch := env.UseOwnBranch(sandbox.Root{})
	env.Components = harness.Fields{"api": chart(fragileStrings), "db": "{extends: chart, helm: {source: http}}", "web": overlay("")}
	env.Deploy()
	objects := func() string {
		return env.Kubectl("get", "ocirepositories,gitrepositories,helmrepositories,helmcharts,helmreleases,kustomizations",
			"-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.labels} {.spec}{"\n"}{end}`)
	}
	want := objects()
	equal(t, "objects", strings.Count(want, "\n"), 3+4+2) // with three repositories, a chart and two trackers

	env.Server.Stop()
	env.UsePlane(plane)
	harness.Check(t, plane.CreateRoot(t.Context(), branch.Root))
	env.First("helmrelease/api")
	harness.Eventually(t, "all objects", func() bool { return strings.Count(objects(), "\n") >= strings.Count(want, "\n") })
	equal(t, "objects", objects(), want)
}

// testStockFlags goes through Git, where syncing and releasing share kustomize-controller's four workers.
func testStockFlags(t *testing.T, plane *sandbox.ControlPlane) {
	env := rig.NewEnv(t, harness.Direct)
	env.UsePlane(plane)
	env.UseOwnBranch(sandbox.Root{})
	backends := []string{"a", "b", "c", "d", "e"}
	for _, name := range backends {
		env.Components[name] = overlay("")
	}
	env.Components["web"] = chart("", backends...)
	// Without the gate nothing cancels this attempt, so its failure comes under the corrected spec.
	env.Components["a"] = "{extends: overlay, timeout: 30s, kustomize: {substitute: {tag: broken}}}"
	env.Apply().Exits(harness.Done)
	env.First("pod/a-*")

	env.Components["a"] = overlay("tag: v2")
	env.Deploy()
	env.InOrder(env.First("kustomization/a", harness.Generation(2), harness.Ready), env.First("helmrelease/web"))
	for _, name := range backends {
		env.InOrder(env.First("kustomization/"+name, harness.Ready), env.First("helmrelease/web"))
	}
}

// moveFar puts an environment on the Cluster "far", whose Secret it returns the name of.
func moveFar(env *harness.Env, plane *sandbox.ControlPlane) (secret string) {
	env.UsePlane(plane)
	env.Spec["cluster"] = "far"
	env.Configure(harness.Fields{"kubeconfigSecretRef": "{name: " + env.Name + "}", "parameters": "{region: far}"}).Exits(harness.Done)
	return env.Name
}

// awaitCluster waits until "stackbridge get clusters" has a row that starts with the given columns.
func awaitCluster(t *testing.T, env *harness.Env, columns ...string) {
	t.Helper()
	row := regexp.MustCompile(`(?m)^` + strings.Join(columns, " +"))
	harness.Eventually(t, row.String(), func() bool {
		return row.MatchString(env.Stackbridge("get", "clusters").Exits(harness.Done).Stdout())
	})
}

func testRotation(t *testing.T, plane *sandbox.ControlPlane) {
	env := rig.NewEnv(t, harness.Direct)
	env.UseOwnServer(sandbox.ServerOptions{})
	secret := moveFar(env, plane)
	awaitCluster(t, env, "far", "direct", "false", ".*no Secret")

	// Only the second kubeconfig's user is audited.
	harness.Check(t, rig.PutKubeconfig(t.Context(), secret, plane.Kubeconfig))
	awaitCluster(t, env, "far", "direct", "true", `v2\.\d+\.\d+`)
	env.Components["app"] = overlay("")
	env.Deploy()
	equal(t, "writes as the second user", len(env.Writes(time.Time{})), 0)

	harness.Check(t, rig.PutKubeconfig(t.Context(), secret, plane.ServerKubeconfig))
	harness.Eventually(t, "the rotation", func() bool { return strings.Contains(env.Server.Logged(t), "kubeconfig has changed") })
	env.Components["app"] = overlay("tag: v2")
	env.Deploy()
	contains(t, "writes as the second user", fmt.Sprint(env.Writes(time.Time{})), "kustomizations")
}

// override changes one environment's values, and leaves its Stack's other followers alone.
func override(env *harness.Env, values string) {
	env.Spec["components"] = "{app: {helm: {values: {" + values + "}}}}"
	env.Apply().Exits(harness.Done)
}

func testOneClusterDown(t *testing.T, plane *sandbox.ControlPlane) {
	near := rig.NewEnv(t, harness.Direct)
	near.UseOwnServer(sandbox.ServerOptions{})
	near.Configure(harness.Fields{"parameters": "{region: near}"}).Exits(harness.Done)
	near.Components["app"] = chart(`region: "${{ cluster.params.region }}"`)
	far := near.Sibling()
	harness.Check(t, rig.PutKubeconfig(t.Context(), moveFar(far, plane), plane.ServerKubeconfig))
	leaving := far.Sibling()
	for _, env := range []*harness.Env{near, far, leaving} {
		env.Spec["stack"] = near.Name
		env.Apply().Exits(harness.Done)
	}
	near.Deploy() // waits for all that follow the Stack
	equal(t, "region", near.Values("app")["region"], "near")
	equal(t, "region", far.Values("app")["region"], "far")

	far.Spec["timeout"] = "25s"
	override(far, "state: unready")
	far.HeldPod("app")
	plane.Halt()
	deadline := far.AwaitWarning("cannot be seen").Deadline
	awaitCluster(t, near, "far", "direct", "false")
	awaitCluster(t, near, "local", "direct", "true")
	equal(t, "phase", leaving.AwaitHealth("Unknown").Phase, "Ready")
	leaving.Delete().Exits(harness.Failed).Says("does not say which volume claims", "--delete-volumes")
	deletion := leaving.Delete("--delete-volumes")

	<-time.After(time.Until(deadline))
	override(near, "tag: v2")
	near.Stackbridge("wait", near.Name).Exits(harness.Done)
	equal(t, "tag", near.Values("app")["tag"], "v2")
	status := far.Status()
	equal(t, "phase past the deadline", status.Phase, "Progressing")
	equal(t, "health", status.Health, "Unknown")
	equal(t, "listed while its deletion cannot be seen", listed(leaving, "environments"), true)

	harness.Check(t, plane.Resume(t.Context()))
	far.Stackbridge("wait", far.Name).Exits(harness.TimedOut)
	equal(t, "the Deployment", far.Live("deployment/app").GetUID(), far.First("deployment/app").GetUID())
	deletion.Exits(harness.Done)
	leaving.Absent("namespace/" + leaving.Name)
}
