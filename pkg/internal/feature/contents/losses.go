package contents

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Losses describes what a plan does to claims and CRDs that needs consent.
func (c Contents) Losses(plan engine.Plan, inventory engine.Inventory) (losses engine.Losses) {
	claims := c.Claims()
	if len(claims) == 0 && !slices.ContainsFunc(c.ids(), c.defines) {
		return nil
	}
	stays := func(id engine.ID) bool {
		e, ok := inventory[id]
		return ok && !e.Removing && !plan.Removes(e)
	}
	for _, id := range c.ids() {
		if e, ok := inventory[id]; ok && !e.Removing && plan.Removes(e) && !plan.Retains(e) {
			losses = append(losses, c.uninstalling(e, plan, claims, stays)...)
		}
	}
	for _, n := range plan.Nodes {
		if e, ok := inventory[n.ID]; IsRelease(n.ID) && (!ok || e.Digest != n.Digest && stays(n.ID)) {
			losses = append(losses, c.releasing(n, plan, inventory)...)
		}
	}
	return losses
}

func (c Contents) defines(id engine.ID) bool { return len(c.Nodes[id].definitions()) > 0 }

// uninstalling describes what the removal of a node does to the claims. One that is replaced goes before its successor comes.
func (c Contents) uninstalling(
	e engine.Entry, plan engine.Plan, claims []v1alpha1.VolumeClaim, stays func(engine.ID) bool,
) (losses engine.Losses) {
	n := c.Nodes[e.ID]
	for _, claim := range n.Claims {
		reason, fate := "ClaimDeleted", "deleted, with its data"
		if claim.Stays {
			reason = "ClaimLeft"
			fate = "left unused"
		}
		if !plan.Replaces(e) {
			reason += "UnlessTakenUp"
			fate += ", unless another component has taken it up by then"
		}
		if !c.holds(ObjectOf(claim), stays) {
			losses = losses.With(reason, "%s would be uninstalled, and its volume claim %s "+fate, n.Component, Name(claim, ""))
		}
	}
	for _, o := range n.Objects {
		for _, claim := range claims {
			if contains(e.ID, o, claim) && !c.holds(o, stays) {
				losses = losses.With("ClaimOwnerDeleted", "%s would be uninstalled, and volume claim %s may go with its %s",
					n.Component, Name(claim, ""), o)
			}
		}
	}
	return losses
}

// contains reports whether an object of a release is a claim's namespace, or defines the kind of its owner.
// A Kustomization is rendered so that it prunes no Namespace.
func contains(release engine.ID, o v1alpha1.Object, claim v1alpha1.VolumeClaim) bool {
	_, group, _ := strings.Cut(o.Name, ".")
	return o.Kind == kindNamespace && o.Name == claim.Namespace && release.Kind() == helmv2.HelmReleaseKind ||
		o.Kind == kindDefinition && group == claim.Owner.Group
}

// releasing describes the claims and CRDs that Flux may delete when it is given n, whatever their annotations say.
func (c Contents) releasing(n engine.Node, plan engine.Plan, inventory engine.Inventory) (losses engine.Losses) {
	spec := specOf(n)
	install, upgrade := spec.Install.GetRemediation(), spec.Upgrade.GetRemediation()
	var reason, how string
	claims := c.Nodes[n.ID].Claims
	switch _, installed := inventory[n.ID]; {
	case !installed && (install.GetRetries() != 0 || install.MustRemediateLastFailure()):
		claims = c.loose(plan, inventory)
		reason = "ByInstall"
		how = "its install.remediation has Flux uninstall all that a failed install has taken up"
	case slices.ContainsFunc(n.After, func(id engine.ID) bool { return slices.Contains(c.Renamed, id) }):
		reason = "ByChartName"
		how = "its chart has another name now, for which Flux uninstalls it"
	case spec.Force:
		reason = "ByForce"
		how = "force: true has Flux recreate an object whose immutable field changes"
	case upgrade.GetStrategy() == helmv2.UninstallRemediationStrategy:
		reason = "ByUpgrade"
		how = "its remediation strategy has Flux uninstall it when the upgrade fails"
	default:
		return nil
	}
	for _, claim := range claims {
		if !claim.Stays || slices.Contains(c.Nodes[n.ID].Objects, ObjectOf(claim)) {
			losses = losses.With("ClaimAtRisk"+reason, "%s may lose volume claim %s, with its data, because "+how,
				n.Component, Name(claim, ""))
		}
	}
	if c.defines(n.ID) {
		losses = losses.With("CRDsAtRisk"+reason, "%s may lose its CRDs, with all their resources in the cluster, because "+how,
			n.Component)
	}
	return losses
}

// loose lists the claims that a new component may take up: those that were left, and those of the releases that change.
func (c Contents) loose(plan engine.Plan, inventory engine.Inventory) []v1alpha1.VolumeClaim {
	claims := slices.Concat(c.Unused, c.Mounted)
	for _, n := range plan.Nodes {
		if inventory[n.ID].Digest != n.Digest {
			claims = append(claims, c.Nodes[n.ID].Claims...)
		}
	}
	return distinctClaims(claims)
}

// Teardown is the terms on which an environment is deleted.
type Teardown struct {
	Namespace string
	// KeepsNamespace is set if that outlasts the environment, and Retained names the components that do.
	KeepsNamespace bool
	Retained       []string
}

// Lost lists those of the live claims that a teardown deletes.
func (c Contents) Lost(t Teardown, live []Live) (lost []v1alpha1.VolumeClaim) {
	for _, l := range claimsAmong(live) {
		claim, goes := l.claim(""), l.Namespace == t.Namespace && !t.KeepsNamespace
		for _, id := range c.ids() {
			n := c.Nodes[id]
			takes := slices.ContainsFunc(n.Objects, func(o v1alpha1.Object) bool { return contains(id, o, claim) })
			if i := slices.IndexFunc(n.Claims, l.is); i >= 0 {
				claim.Component = n.Component
				takes = takes || !n.Claims[i].Stays
			}
			goes = goes || takes && !slices.Contains(t.Retained, n.Component)
		}
		if goes {
			lost = append(lost, claim)
		}
	}
	return distinctClaims(lost)
}

// Name gives a claim's name, after its namespace unless that is the one in question.
func Name(claim v1alpha1.VolumeClaim, namespace string) string {
	if claim.Namespace == namespace {
		return claim.Name
	}
	return claim.Namespace + "/" + claim.Name
}

// Describe names claims for a message, as in "volume claims a, b".
func Describe(claims []v1alpha1.VolumeClaim, namespace string) string {
	names := make([]string, len(claims))
	for i, claim := range claims {
		names[i] = Name(claim, namespace)
	}
	if len(names) == 1 {
		return "volume claim " + names[0]
	}
	return "volume claims " + phrase.ListOf(names, 50)
}
