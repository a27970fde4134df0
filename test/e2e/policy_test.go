package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestClusterSaysWhoMayDoWhat(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseOwnServer(sandbox.ServerOptions{})
		env.Components["app"] = overlay("")
		env.Configure(harness.Fields{"tenants": "[payments]"}).Exits(harness.Done)
		env.Apply().Exits(harness.BadInput).Says("does not admit the tenant default")

		ordinary := harness.Fields{"tenants": `["*"]`, "privilegedTenants": "[payments]"}
		env.Configure(ordinary).Exits(harness.Done)
		env.Spec["namespace"] = "{labels: {pod-security.kubernetes.io/enforce: privileged}}"
		env.Apply().Exits(harness.BadInput).Says("privilegedTenants")
		delete(env.Spec, "namespace")
		elsewhere := sharedBy(env)
		env.Spec["access"] = "cluster"
		env.Components["app"] = "{extends: overlay, targetNamespace: " + elsewhere + "}"
		env.Apply().Exits(harness.BadInput).Says("privilegedTenants")
		equal(t, "stored", listed(env, "environments"), false)

		env.Configure(nil).Exits(harness.Done)
		env.Kubectl("create", "namespace", elsewhere)
		env.Deploy()
		env.Start("kubectl", "get", "deployment/app", "--namespace", elsewhere).Exits(0)
		env.Configure(ordinary).Exits(harness.BadInput).Says(env.Name)
	})
}

func TestClustersNamespacePolicyWins(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		quota := func() string {
			return env.Kubectl("get", "resourcequota", "-o", "jsonpath={..spec.hard.pods} {..spec.hard.services}")
		}
		env.UseOwnServer(sandbox.ServerOptions{})
		env.Configure(harness.Fields{"namespace": "{labels: {tier: shared}, quota: {pods: 5}}"}).Exits(harness.Done)
		env.Components["app"] = overlay("")
		env.Spec["namespace"] = "{labels: {tier: gold, team: shop}, quota: {pods: 50, services: 2}}"
		env.Deploy()
		labels := env.Live("namespace/" + env.Name).GetLabels()
		equal(t, "labels", []string{labels["tier"], labels["team"]}, []string{"shared", "shop"})
		equal(t, "quota", quota(), "5 2")

		env.Configure(harness.Fields{"namespace": "{quota: {pods: 7}}"}).Exits(harness.Done)
		env.Await("the Cluster's revision", func(s harness.Status) bool { return s.ActiveRevision == 2 && s.Phase == "Ready" })
		equal(t, "cause", env.History()[0].Cause, "cluster")
		equal(t, "tier", env.Live("namespace/" + env.Name).GetLabels()["tier"], "gold")
		equal(t, "quota", quota(), "7 2")
		env.Untouched("kustomization/app")
	})
}
