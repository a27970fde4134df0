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

// publishObjectsChart pushes a chart that makes whatever object its values give.
func publishObjectsChart(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	harness.Check(t, os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	for name, text := range map[string]string{
		"Chart.yaml":            "{apiVersion: v2, name: object, version: 1.0.0}",
		"templates/object.yaml": "{{ toYaml .Values.object }}",
	} {
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	harness.Check(t, rig.PushChart(t.Context(), dir, "charts", "1.0.0"))
}

func TestChartCannotWriteOutsideItsNamespace(t *testing.T) {
	env := parallelEnv(t)
	publishObjectsChart(t)
	neighbour := env.Sibling()
	neighbour.Deploy()

	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, "
	administer := "roleRef: {kind: ClusterRole, name: cluster-admin}, " +
		"subjects: [{kind: ServiceAccount, name: stackbridge, namespace: " + env.Name + "}]"
	objects := map[string]string{
		"configmap":          "apiVersion: v1, kind: ConfigMap, metadata: {name: planted, namespace: " + neighbour.Name + "}",
		"namespace":          "apiVersion: v1, kind: Namespace, metadata: {name: planted}",
		"resourcequota":      "apiVersion: v1, kind: ResourceQuota, metadata: {name: planted}",
		"clusterrolebinding": rbac + "kind: ClusterRoleBinding, metadata: {name: planted}, " + administer,
		"rolebinding":        rbac + "kind: RoleBinding, metadata: {name: planted}, " + administer,
		"helmrelease": "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: planted}, " +
			"spec: {interval: 1h, chartRef: {kind: HelmChart, name: any}}",
	}
	for kind, object := range objects {
		env.Components[kind] = "{extends: chart, helm: {chart: object, values: {object: {" + object + "}}}}"
	}
	env.Components["own"] = "{extends: chart, helm: {chart: object, " +
		"values: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: own}}}}}"
	env.Apply("--wait").Exits(harness.Failed)

	env.AwaitPhase("own", "Ready")
	for kind := range objects {
		contains(t, kind, env.AwaitPhase(kind, "Failed").Component(kind).Message, "forbidden")
		equal(t, "planted "+kind, env.Start("kubectl", "get", kind, "--all-namespaces",
			"--field-selector=metadata.name=planted", "-o", "name").Exits(0).Stdout(), "")
	}
}

func TestHangingReleasesOfOneTenantLeaveFluxToOthers(t *testing.T) {
	hanging := parallelEnv(t)
	hanging.UseOwnServer(sandbox.ServerOptions{})
	hanging.Configure(harness.Fields{"tenants": "[default, other]", "maxInFlightPerTenant": "2"}).Exits(harness.Done)
	hanging.Components["app"] = overlay("")
	queued, outsider := hanging.Sibling(), hanging.Sibling()
	hanging.Components = harness.Fields{}
	for i := range 3 {
		hanging.Components[fmt.Sprint("c", i)] = overlay("state: unready")
	}
	isQueued := func(component string) func(harness.Status) bool {
		return func(s harness.Status) bool {
			return strings.Contains(s.Component(component).Message, "maxInFlightPerTenant is 2")
		}
	}

	first := hanging.Apply("--wait")
	hanging.Await("the third to be queued", isQueued("c2"))
	second := queued.Apply("--wait")
	queued.Await("the tenant's other environment to be queued", isQueued("app"))

	outsider.Spec["targetNamespace"] = outsider.Name
	outsider.Apply("--wait", "-n", "other").Exits(harness.Done)
	hanging.Absent("kustomization/c2")
	queued.Absent("kustomization/app")

	hanging.LetStart("c0")
	hanging.InOrder(hanging.First("kustomization/c0", harness.Ready), hanging.First("kustomization/c2"))
	hanging.LetStart("c1")
	second.Exits(harness.Done)
	hanging.InOrder(hanging.First("kustomization/c1", harness.Ready), queued.First("kustomization/app"))
	hanging.LetStart("c2")
	first.Exits(harness.Done)
}
