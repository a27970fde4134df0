package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func databaseDefinition(group string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: databases.%[1]s}, "+
		"spec: {group: %[1]s, scope: Namespaced, names: {kind: Database, plural: databases}, "+
		"versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}", group)
}

func databaseResource(group string) string {
	return "{apiVersion: " + group + "/v1, kind: Database, metadata: {name: orders}}"
}

func TestACRDStaysWhileItHasOthersResources(t *testing.T) {
	for _, kind := range []string{"chart", "overlay"} {
		t.Run(kind, func(t *testing.T) {
			eachDelivery(t, func(t *testing.T, env *harness.Env) {
				h := newHolders(t, env)
				removed, tornDown, private := env.Name+".example.com", env.Name+".example.org", env.Name+".example.net"
				env.Spec["access"] = "cluster"
				env.Components["first"] = h.of(kind, []string{databaseDefinition(removed)})
				env.Components["second"] = h.of(kind, []string{databaseDefinition(tornDown), databaseDefinition(private)})
				env.Deploy()
				for group, namespace := range map[string]string{removed: "default", tornDown: "default", private: env.Name} {
					env.Kubectl("wait", "--for=condition=Established", "crd/databases."+group)
					env.Feed(databaseResource(group), "kubectl", "create", "--namespace", namespace, "-f", "-").Exits(0)
				}

				delete(env.Components, "first")
				env.Deploy()
				env.Delete().Exits(harness.Done)
				env.Kubectl("wait", "--for=delete", "crd/databases."+private)
				for _, group := range []string{removed, tornDown} {
					equal(t, "the CRD's deletion",
						env.Kubectl("get", "crd/databases."+group, "-o", "jsonpath={.metadata.deletionTimestamp}"), "")
					env.Start("kubectl", "get", "databases."+group, "orders", "--namespace", "default").Exits(0)
				}
			})
		})
	}
}

func TestACRDStaysForAComponentThatStays(t *testing.T) {
	env := parallelEnv(t)
	h, group := newHolders(t, env), env.Name+".example.com"
	env.Spec["access"] = "cluster"
	env.Components["operator"] = h.of("chart", []string{databaseDefinition(group)})
	env.Components["db"] = h.of("manifests", []string{databaseResource(group)}, "operator")
	env.Deploy()
	uid := func() string {
		return env.Kubectl("get", "databases."+group, "orders", "-o", "jsonpath={.metadata.uid}")
	}
	before := uid()

	env.Components = harness.Fields{"db": h.of("manifests", []string{databaseResource(group)})}
	env.Deploy()
	env.Absent("helmrelease/operator")
	equal(t, "the CRD's deletion", env.Kubectl("get", "crd/databases."+group, "-o", "jsonpath={.metadata.deletionTimestamp}"), "")
	equal(t, "the resource's UID", uid(), before)
}

func TestAChangeThatFluxMayUninstallACRDForNeedsConsent(t *testing.T) {
	env := parallelEnv(t)
	env.Spec["access"] = "cluster"
	operator := newHolders(t, env).of("chart", []string{databaseDefinition(env.Name + ".example.com")})
	env.Components["operator"] = operator
	env.Deploy()
	env.Components["operator"] = strings.Replace(operator, "helm: {",
		"helm: {release: {upgrade: {remediation: {retries: 1, strategy: uninstall}}}, ", 1)
	env.Apply().Exits(harness.BadInput).Says("operator may lose its CRDs", "--allow-replace")
	env.Apply("--allow-replace").Exits(harness.Done)
}
