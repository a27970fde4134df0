package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const enforce = "pod-security.kubernetes.io/enforce"

// unprivileged gives env a Cluster on which its tenant has no privileges, and a component without Pods.
func unprivileged(env *harness.Env) {
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Configure(harness.Fields{"privilegedTenants": "[]"}).Exits(harness.Done)
	env.Components["app"] = "{extends: overlay, kustomize: {path: ./config}}"
}

func enforced(env *harness.Env) string { return env.Live("namespace/" + env.Name).GetLabels()[enforce] }

func TestATenantsPodsAreHeldToBaseline(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		unprivileged(env)
		env.Deploy()
		equal(t, "at its creation", env.First("namespace/" + env.Name).GetLabels()[enforce], "baseline")
		env.Start("kubectl", "run", "agent", "--namespace", env.Name, "--image=example.com/agent", "--privileged", "--dry-run=server").
			Exits(1).Says("violates PodSecurity")

		env.Spec["namespace"] = "{labels: {" + enforce + ": restricted}}"
		env.Deploy()
		equal(t, "tightened", enforced(env), "restricted")
		delete(env.Spec, "namespace")
		env.Deploy()
		equal(t, "as before", enforced(env), "baseline")

		env.Configure(harness.Fields{"privilegedTenants": "[]", "namespace": "{labels: {" + enforce + ": privileged}}"}).Exits(harness.Done)
		env.Await("the Cluster's revision", readyAt(4))
		equal(t, "allowed more", enforced(env), "privileged")
	})
}

func TestSomebodyElsesStricterLevelStays(t *testing.T) {
	env := parallelEnv(t)
	unprivileged(env)
	env.Kubectl("create", "namespace", env.Name)
	env.Kubectl("label", "namespace", env.Name, enforce+"=restricted")
	env.Spec["namespace"] = "{labels: {" + enforce + ": restricted}}"
	env.Apply("--wait").Exits(harness.Failed).Says("stackbridge adopt")
	adopt(env)
	env.Spec["namespace"] = "{labels: {" + enforce + ": baseline}}"
	env.Deploy()
	equal(t, "level", enforced(env), "restricted")

	// Nothing is repaired during a suspension, so the namespace is like one from before there was a default.
	env.Stackbridge("suspend", env.Name).Exits(harness.Done)
	env.Kubectl("label", "namespace", env.Name, enforce+"-")
	awaitFinding(t, env, harness.Direct.Cluster, "pod-security", "Warning", env.Name)
	env.Stackbridge("resume", env.Name).Exits(harness.Done)
	env.First("namespace/"+env.Name, func(e harness.Event) bool { return e.GetLabels()[enforce] == "baseline" })
}
