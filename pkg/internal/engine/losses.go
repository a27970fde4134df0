package engine

import (
	"fmt"
	"slices"
)

// replaces reports whether e must be removed before n can be released.
func replaces(n Node, e Entry) bool {
	sameComponent := n.Component != "" && n.Component == e.Component
	sameExclusive := n.Exclusive != "" && n.Exclusive == e.Exclusive && n.ID != e.ID
	return sameComponent && n.Identity != e.Identity || sameExclusive
}

// Removes reports whether the plan has e removed: for good, or to make way for another.
func (plan Plan) Removes(e Entry) bool {
	stays := func(n Node) bool {
		// Until its parts are known, one node stands for all of a component's.
		return n.ID == e.ID || n.Kind.Traits().Placeholder && n.Component == e.Component && e.Part != ""
	}
	return plan.Replaces(e) || !slices.ContainsFunc(plan.Nodes, stays) && !plan.leaves(e.ID)
}

// Replaces reports whether e must be removed before one of the plan's nodes can be released.
func (plan Plan) Replaces(e Entry) bool {
	return slices.ContainsFunc(plan.Nodes, func(n Node) bool { return replaces(n, e) })
}

// Retains reports whether removing e leaves what it has made.
func (plan Plan) Retains(e Entry) bool {
	if i := slices.IndexFunc(plan.Nodes, func(n Node) bool { return n.ID == e.ID }); i >= 0 {
		e.Retain = plan.Nodes[i].Retain
	}
	return (e.Retain || slices.Contains(plan.Retain, e.Component)) && !plan.drops(e.Node)
}

// Disturbs reports whether the plan changes or removes a release that has been delivered.
func (plan Plan) Disturbs(inv Inventory) bool {
	return inv.has(func(e Entry) bool {
		same := slices.ContainsFunc(plan.Nodes, func(n Node) bool { return n.ID == e.ID && n.Digest == e.Digest })
		return e.isRelease() && !same && !plan.leaves(e.ID)
	})
}

// dropped lists the data of e that none of nodes has.
func dropped(e Entry, nodes ...Node) []DataStore {
	return slices.DeleteFunc(slices.Clone(e.Data), func(d DataStore) bool {
		return slices.ContainsFunc(nodes, func(n Node) bool {
			return slices.ContainsFunc(n.Data, func(kept DataStore) bool { return kept.Name == d.Name })
		})
	})
}

// Losses describes what a plan would uninstall and needs consent for: each replacement,
// all data that it drops, and in a protected environment each removal too.
func Losses(plan Plan, inv Inventory, protected bool) []string {
	// To replace a component by an alias is to remove it.
	own := func(n Node) bool { return n.Identity != IdentityAlias }
	var losses []string
	for _, e := range inv.Entries() {
		if e.Component == "" || e.Removing || e.Identity == IdentityAlias {
			continue
		}
		losses = append(losses, plan.dataLosses(e)...)
		if i := slices.IndexFunc(plan.Nodes, func(n Node) bool { return replaces(n, e) && own(n) }); i >= 0 {
			n := plan.Nodes[i]
			losses = append(losses, fmt.Sprintf("%s (%s) would be uninstalled to make way for %s (%s)",
				e.Component, e.Identity, n.Component, n.Identity))
		} else if protected && !slices.ContainsFunc(plan.Nodes, func(n Node) bool { return n.Component == e.Component && own(n) }) {
			losses = append(losses, e.Component+" would be removed from a protected environment")
		} else if protected && plan.drops(e.Node) {
			losses = append(losses, fmt.Sprintf("application %s of %s would be removed from a protected environment", e.Part, e.Component))
		}
	}
	return distinct(losses)
}

func (plan Plan) dataLosses(e Entry) (losses []string) {
	stays := slices.ContainsFunc(plan.Nodes, func(n Node) bool { return n.ID == e.ID && !replaces(n, e) })
	retained := !stays && (e.Retain || slices.Contains(plan.Retain, e.Component))
	for _, d := range dropped(e, plan.Nodes...) {
		fate := "deleted, with its data"
		if d.Stays || retained {
			fate = "dropped, and left behind with its data"
		}
		losses = append(losses, fmt.Sprintf("%s of %s would be %s", d.Name, e.Component, fate))
	}
	return losses
}
