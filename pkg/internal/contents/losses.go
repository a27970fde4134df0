package contents

import (
	"encoding/json"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/rollout"
)

// Losses describes what a plan does to claims that needs consent.
func (c Contents) Losses(plan rollout.Plan, inventory rollout.Inventory) (losses []string) {
	stays := func(id rollout.ID) bool {
		e, ok := inventory[id]
		return ok && !e.Removing && !plan.Removes(e)
	}
	for _, id := range c.ids() {
		e, n := inventory[id], c.Nodes[id]
		if len(n.Claims) == 0 || e.ID == "" || e.Removing {
			continue
		}
		for _, claim := range n.Claims {
			name := Name(claim, "")
			switch {
			case stays(id):
				if how := c.recreation(plan, e); how != "" && !claim.Stays {
					losses = append(losses, fmt.Sprintf("volume claim %s of %s may be deleted, with its data, because %s", name, n.Component, how))
				}
			case plan.Retains(e), c.holds(ObjectOf(claim), stays):
			case claim.Stays:
				losses = append(losses, fmt.Sprintf("%s would be uninstalled, and its volume claim %s left unused", n.Component, name))
			default:
				losses = append(losses, fmt.Sprintf("%s would be uninstalled, and its volume claim %s deleted, with its data", n.Component, name))
			}
		}
	}
	return losses
}

// recreation says how Flux may delete a claim that a release keeps, when the plan changes that release.
// No annotation stops any of these.
func (c Contents) recreation(plan rollout.Plan, e rollout.Entry) string {
	i := slices.IndexFunc(plan.Nodes, func(n rollout.Node) bool { return n.ID == e.ID && n.Digest != e.Digest })
	if i < 0 {
		return ""
	}
	var release struct {
		Spec struct {
			Force   bool
			Upgrade helmv2.Upgrade
		}
	}
	_ = json.Unmarshal(plan.Nodes[i].Spec, &release) // It was rendered from these types.
	switch r := release.Spec.Upgrade.Remediation; {
	case slices.ContainsFunc(plan.Nodes[i].After, func(id rollout.ID) bool { return slices.Contains(c.Renamed, id) }):
		return "its chart has another name now, for which Flux uninstalls it"
	case release.Spec.Force:
		return "force: true has Flux recreate an object whose immutable field changes"
	case r != nil && r.GetStrategy() == helmv2.UninstallRemediationStrategy:
		return "its remediation strategy has Flux uninstall it when the upgrade fails"
	}
	return ""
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
	held := map[v1alpha1.Object]v1alpha1.VolumeClaim{}
	for _, id := range c.ids() {
		for _, claim := range c.Nodes[id].Claims {
			held[ObjectOf(claim)] = claim
		}
	}
	for _, l := range live {
		claim, ours := held[l.Object]
		uninstalled := ours && !claim.Stays && !slices.Contains(t.Retained, claim.Component)
		if l.Kind == kindClaim && (uninstalled || l.Namespace == t.Namespace && !t.KeepsNamespace) {
			lost = append(lost, l.claim(claim.Component))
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
