package e2e_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestAPreviewTakesNeitherHostNorDataOfAProtectedOriginal(t *testing.T) {
	env := parallelEnv(t)
	preview := env.Sibling()
	env.Parameters["domain"] = "{type: string, default: " + env.Name + ".test}"
	env.Components["db"] = "{extends: overlay, kustomize: {path: ./config}}"
	publishObjectsChart(t)
	env.Components["web"] = `{extends: chart, helm: {chart: object, values: {object: {apiVersion: networking.k8s.io/v1, kind: Ingress, ` +
		`metadata: {name: web}, spec: {rules: [{host: "www.${{ params.domain }}"}]}}}}}`
	env.Spec["protected"] = "true"
	env.Spec["stackVersion"] = "1"
	env.Deploy()
	clone := func(flags ...string) *harness.Command {
		return env.Stackbridge(append([]string{"clone", env.Name, preview.Name, "--wait"}, flags...)...)
	}

	clone().Exits(harness.BadInput).Says("web would take the host www."+env.Name+".test", "--set")
	elsewhere := []string{"--only", "web", "--set", "domain=" + preview.Name + ".test"}
	clone(elsewhere...).Exits(harness.BadInput).Says("is protected", "lend: true")
	equal(t, "stored", listed(preview, "environments"), false)

	env.Spec["lend"] = "true"
	env.Deploy()
	clone(elsewhere...).Exits(harness.Done).Says("www." + preview.Name + ".test")
	equal(t, "warnings", env.Status().HostWarnings, nil)
}

func TestAPreviewLeavesItsOriginalsClusterObjectsAlone(t *testing.T) {
	env := parallelEnv(t)
	preview := env.Sibling()
	publishObjectsChart(t)
	env.Spec["access"] = "cluster"
	env.Components["app"] = "{extends: overlay, kustomize: {path: ./config}}"
	env.Components["rights"] = "{extends: chart, helm: {chart: object, values: {object: " +
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + env.Name + "}}}}}"
	env.Deploy()
	role := func() string {
		return env.Kubectl("get", "clusterrole", env.Name, "-o", "jsonpath={.metadata.resourceVersion}")
	}
	before := role()

	env.Stackbridge("clone", env.Name, preview.Name).Exits(harness.BadInput).Says("ClusterRole/"+env.Name, "--only app")
	env.Stackbridge("clone", env.Name, preview.Name, "--only", "app", "--wait").Exits(harness.Done)
	env.Start("kubectl", "get", "clusterrolebinding", "stackbridge:"+preview.Name).Exits(1)
	preview.Delete().Exits(harness.Done)
	equal(t, "the ClusterRole", role(), before)
}

func TestADeployerNeitherLiftsProtectionNorUndoesAChange(t *testing.T) {
	env := parallelEnv(t)
	env.Components["app"] = "{extends: overlay, kustomize: {path: ./config}}"
	env.Spec["stackVersion"] = "1"
	env.Deploy()
	printed := env.Stackbridge("get", "environment", env.Name).Exits(harness.Done).Stdout()
	env.Spec["protected"] = "true"
	env.Deploy()
	env.ApplyText(printed).Exits(harness.BadInput).Says("metadata.resourceVersion", "has changed since")

	secret := env.Stackbridge("token", "create", env.Name, "--role", "deployer").Exits(harness.Done).Stdout()
	env.Variables = []string{"STACKBRIDGE_TOKEN=" + strings.TrimSpace(secret)}
	delete(env.Spec, "protected")
	env.Apply().Exits(harness.BadInput).Says("spec.protected", "protected: false")
	env.Spec["protected"] = "false"
	env.Apply().Exits(harness.BadInput).Says("lifts its protection", "admin")
	env.Delete().Exits(harness.BadInput).Says("is protected")

	env.Variables = nil
	env.Spec["ttl"] = "2"
	env.Apply().Exits(harness.BadInput).Says("needs a unit")
	delete(env.Spec, "ttl")
	env.Deploy()
	env.Delete().Exits(harness.Done)
}
