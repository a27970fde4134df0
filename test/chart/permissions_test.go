package chart_test

import (
	"strings"
	"testing"
)

const (
	clusterRole = "ClusterRole/stackbridge-platform"
	bindable    = `.rules[?(@.verbs[0]=="bind")].resourceNames[*]`
)

func TestTheServerCanGrantOnlyWhatTheValuesName(t *testing.T) {
	r := render(t, least+"rbac: {secrets: false}")
	r.has(clusterRole, bindable, "stackbridge-deployer")
	r.has(clusterRole, `.rules[?(@.verbs[0]=="impersonate")]`,
		`{apiGroups: [""], resources: [serviceaccounts], resourceNames: [stackbridge], verbs: [impersonate]}`)
	for _, word := range []string{"*", "escalate", "secrets", "cluster-admin"} {
		if strings.Contains(r.text(clusterRole, ".rules"), word) {
			t.Errorf("the ClusterRole holds %s", word)
		}
	}
	r.has("Role/stackbridge", ".rules", `
- {apiGroups: [""], resources: [secrets], verbs: [get]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}`)

	render(t, least).has(clusterRole, `.rules[?(@.resources[0]=="secrets")].verbs`, "[get, list, watch, create, update, delete]")
	render(t, least+"rbac: {clusterAdmin: true, namespaceRoles: [edit]}").
		has(clusterRole, bindable, "[stackbridge-deployer, cluster-admin, edit]")
}

func TestPortsAreForwardedOnlyInFluxsNamespace(t *testing.T) {
	const role, binding = "Role/stackbridge-platform-artifacts", "RoleBinding/stackbridge-platform-artifacts"
	r := render(t, least+"rbac: {fluxNamespace: flux}")
	r.has(role, ".rules", `[{apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}]`)
	r.has(role, ".metadata.namespace", "flux")
	r.has(binding, ".metadata.namespace", "flux")
	r.has(binding, ".subjects", "[{kind: ServiceAccount, name: stackbridge, namespace: platform}]")
	if strings.Contains(r.text(clusterRole, ".rules"), "portforward") {
		t.Error("the ClusterRole lets the server forward ports")
	}
	// Without a cluster to ask, the default namespace may not exist.
	for _, values := range []string{"", "rbac: {fluxNamespace: flux, renderedDiffs: false}", "rbac: {fluxNamespace: flux, create: false}"} {
		render(t, least+values).lacks(role, binding)
	}
}

func TestWhatEnvironmentsNeedOutlastsTheRelease(t *testing.T) {
	kept := []string{"ClusterRole/stackbridge-deployer", "ClusterRole/stackbridge-deployer-base"}
	for _, plural := range []string{"stacks", "environments", "clusters"} {
		kept = append(kept, "CustomResourceDefinition/"+plural+".stackbridge.dev")
	}
	r := render(t, least)
	for _, object := range kept {
		r.has(object, `.metadata.annotations.helm\.sh/resource-policy`, "keep")
	}
	render(t, least+"crds: {install: false}\nrbac: {deployer: false}").lacks(kept...)
}
