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
