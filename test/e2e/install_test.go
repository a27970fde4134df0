package e2e_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// The chart and the binary are those of "make dist". The cluster is the test's own, because the chart brings the CRDs.
func TestFluxInstallsARelease(t *testing.T) {
	t.Parallel()
	dist := harness.MakeDist(t)
	plane, err := rig.StartControlPlane(t.Context(), sandbox.ControlPlaneOptions{})
	harness.Check(t, err)
	t.Cleanup(plane.Halt)
	namespace := func(name string) *harness.Env {
		env := rig.NamedEnv(t, harness.Direct, name)
		env.UsePlane(plane)
		return env
	}
	home := namespace("stackbridge")
	state := namespace("flux-system").PrepareInstallation(dist)
	state.Push()
	home.First("helmrelease/stackbridge", harness.Ready)

	shop, dev := rig.Shop(t)
	dev.UsePlane(plane)
	dev.UseDeployment(dist.Binary(t), home.Name, "stackbridge")
	preprod := namespace("preprod")
	preprod.Server = dev.Server
	deployShop(t, shop, plane, dev, preprod)
	dev.Stackbridge("check").Exits(harness.Done).
		Says("the server has all that it needs", "the server may read Secrets in its namespace, stackbridge")
	tenant, kept := namespace("default"), namespace("kept")
	serveResources(t, tenant, kept, namespace("removed"))

	// A changed variable arrives as written, in new Pods.
	const awkward = "{{ .Values }} ${UNSET} \"yes\"\nsecond line\n"
	oldPods := strings.Fields(home.Kubectl("get", "pods", "-o", "name"))
	equal(t, "the server's Pods", len(oldPods), 2)
	state.Edit("values.yaml", "envs:\n", "envs:\n  - name: NOTE\n    value: "+strconv.Quote(awkward)+"\n")
	state.Push()
	home.First("configmap/stackbridge", harness.Has("data.NOTE", awkward))
	for _, pod := range oldPods {
		home.First(pod, harness.Gone)
	}

	// The server still runs, as its Pods would while the chart is being uninstalled.
	harness.Check(t, os.RemoveAll(state.Dir))
	state.Push()
	home.First("helmrelease/stackbridge", harness.Gone)
	home.Absent("deployment/stackbridge", "serviceaccount/stackbridge")
	home.Live("namespace/stackbridge")
	// This passes only if Flux still has its permissions there.
	dev.Flux("reconcile", "kustomization", "cache")
	for env, workloads := range map[*harness.Env]int{dev: 5, preprod: 5, kept: 1} {
		equal(t, "workloads in "+env.Name, len(strings.Fields(env.Kubectl("get", "deployments,statefulsets", "-o", "name"))), workloads)
		for _, objects := range []string{"namespace/*", "helmrelease/*", "kustomization/*", "deployment/*"} {
			env.Never(objects, harness.Deleted)
		}
	}
	equal(t, "deletions begun", tenant.Kubectl("get", "environment/kept", "stack/kept", "crd/environments.stackbridge.dev",
		"crd/stacks.stackbridge.dev", "crd/clusters.stackbridge.dev", "-o", "jsonpath={..deletionTimestamp}"), "")
}

// deployShop uses both deliveries. The deploy key is read through the chart's Role.
func deployShop(t *testing.T, shop string, plane *sandbox.ControlPlane, dev, preprod *harness.Env) {
	t.Helper()
	door, err := rig.SSHDoor()
	harness.Check(t, err)
	root := sandbox.Root{Repository: "installed", Branch: "cluster-preprod", Namespace: "state", Door: door}
	harness.Check(t, plane.CreateRoot(t.Context(), root))
	harness.Check(t, plane.PutSecret(t.Context(), "stackbridge", "deploy-key", door.Secret))
	git := `{url: "` + rig.URL(root) + `", secretRef: {name: deploy-key}, sourceRef: {name: flux-system, namespace: state}}`
	dev.ApplyText(rig.ClusterDocument("local", harness.Fields{"privilegedTenants": "[]"}) + "---\n" +
		rig.ClusterDocument("preprod", harness.Fields{"privilegedTenants": "[]", "git": git})).Exits(harness.Done)

	copied := t.TempDir()
	harness.Check(t, os.CopyFS(copied, os.DirFS(shop)))
	harness.Check(t, os.WriteFile(filepath.Join(copied, "preprod.yaml"), []byte(shopOnPreprod), 0o600))
	dev.Stackbridge("apply", "-f", copied, "--wait").Exits(harness.Done)
	for _, env := range []*harness.Env{dev, preprod} {
		checkShop(t, env)
	}
}

// serveResources needs the rest of the chart's permissions: those on the resources, on Events, and for a teardown.
func serveResources(t *testing.T, tenant, kept, removed *harness.Env) {
	t.Helper()
	for _, env := range []*harness.Env{kept, removed} {
		env.Components["app"] = overlay("")
		tenant.Kubectl("apply", "-f", env.File())
	}
	tenant.Kubectl("wait", "environment/kept", "environment/removed", "--for=condition=Ready", "--timeout="+harness.Unhurried)
	harness.Eventually(t, "an Event", func() bool {
		return tenant.Kubectl("get", "events", "--field-selector=involvedObject.name=kept,reason=Ready", "-o", "name") != ""
	})
	tenant.Kubectl("delete", "environment/removed")
	removed.First("namespace/removed", harness.Gone)
}
