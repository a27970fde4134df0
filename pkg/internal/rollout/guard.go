package rollout

import (
	"fmt"
	"slices"
)

// replaces reports whether e must be removed before n can be released.
func replaces(n Node, e Entry) bool {
	sameComponent := n.Component != "" && n.Component == e.Component
	sameClaim := n.Claim != "" && n.Claim == e.Claim && n.ID != e.ID
	return sameComponent && n.Identity != e.Identity || sameClaim
}

// Losses describes what a plan would uninstall and needs consent for: each
// replacement, and in a protected environment each removal too.
func Losses(plan Plan, inv Inventory, protected bool) []string {
	var losses []string
	for _, e := range inv.Entries() {
		if e.Component == "" || e.Removing {
			continue
		}
		if i := slices.IndexFunc(plan.Nodes, func(n Node) bool { return replaces(n, e) }); i >= 0 {
			n := plan.Nodes[i]
			losses = append(losses, fmt.Sprintf("%s (%s) would be uninstalled to make way for %s (%s)",
				e.Component, e.Identity, n.Component, n.Identity))
		} else if protected && !slices.ContainsFunc(plan.Nodes, func(n Node) bool { return n.Component == e.Component }) {
			losses = append(losses, e.Component+" would be removed from a protected environment")
		}
	}
	return distinct(losses)
}
