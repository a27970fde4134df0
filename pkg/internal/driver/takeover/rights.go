package takeover

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// need is an object that the environment must be able to write.
type need struct {
	inventoryEntry
	// grants are the rules of a Role, and binds the ClusterRole of a binding. Kubernetes lets nobody give more than they have.
	grants []rbacv1.PolicyRule
	binds  string
}

// needsOf lists a Flux object's inventory. release may be nil.
func needsOf(release client.Object) (needs []need) {
	for _, e := range inventoryOf(release) {
		needs = append(needs, need{inventoryEntry: e})
	}
	return needs
}

// needsIn lists the objects of a Helm release, which may be nil.
func needsIn(release *helmstore.Release) (needs []need) {
	for _, obj := range release.Objects() {
		n := need{inventoryEntry: inventoryEntry{refTo(obj.Kind, obj.Metadata.Namespace, obj.Metadata.Name), obj.GroupVersionKind().Group}}
		if n.is(rbacv1.GroupName, "Role") {
			n.grants = obj.Rules
		} else if n.is(rbacv1.GroupName, "RoleBinding") && obj.RoleRef.Kind == "ClusterRole" {
			n.binds = obj.RoleRef.Name
		}
		needs = append(needs, n)
	}
	return needs
}

// lastOwner names the HelmRelease that made a release, if one did.
func lastOwner(release *helmstore.Release) handover.Ref {
	group := helmv2.GroupVersion.Group
	for _, obj := range release.Objects() {
		if name := obj.Metadata.Labels[group+"/name"]; name != "" {
			return refTo(helmv2.HelmReleaseKind, obj.Metadata.Labels[group+"/namespace"], name)
		}
	}
	return handover.Ref{}
}

const moreRights = "give the environment access: cluster, or add to the Cluster's namespaceRole"

// checkRights refuses a component for the first object that the environment could not write.
func (p *proposer) checkRights(c candidate, needs []need) {
	if p.privileged() {
		return
	}
	for _, n := range needs {
		switch {
		case n.Namespace != p.Namespace:
			p.refuse(c.Component, "has %s, which is outside namespace %s; give the environment access: cluster", n.Ref, p.Namespace)
		case !p.mayWrite(n.inventoryEntry):
			p.refuse(c.Component, "has %s %s, a kind that the environment may not write; %s", n.groupKind(), n.Name, moreRights)
		case !p.may(n.grants...), n.binds != "" && !p.mayBind(n.binds):
			p.refuse(c.Component, "has %s, which grants rights that the environment may lack; %s", n.Ref, moreRights)
		default:
			continue
		}
		return
	}
}

func (p *proposer) may(rules ...rbacv1.PolicyRule) bool {
	covered, _ := validation.Covers(p.rules, rules)
	return covered
}

func (p *proposer) mayBind(role string) bool {
	return p.may(rbacv1.PolicyRule{
		Verbs: []string{"bind"}, APIGroups: []string{rbacv1.GroupName}, Resources: []string{"clusterroles"},
		ResourceNames: []string{role},
	})
}

// mayWrite guesses the name of a kind's resource, and tries the plain plural too, for kinds such as Gateway.
func (p *proposer) mayWrite(e inventoryEntry) bool {
	guess, _ := apimeta.UnsafeGuessKindToResource(e.groupKind().WithVersion(""))
	return slices.ContainsFunc([]string{guess.Resource, strings.ToLower(e.Kind) + "s"}, func(resource string) bool {
		return p.may(rbacv1.PolicyRule{
			Verbs: []string{"get", "create", "patch", "delete"}, APIGroups: []string{e.group}, Resources: []string{resource},
		})
	})
}
