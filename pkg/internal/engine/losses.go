package engine

import (
	"fmt"
	"slices"
	"strings"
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
func (plan Plan) Retains(e Entry) bool { return plan.hasRetainPolicy(e) && !plan.drops(e.Node) }

func (plan Plan) hasRetainPolicy(e Entry) bool {
	if i := slices.IndexFunc(plan.Nodes, func(n Node) bool { return n.ID == e.ID }); i >= 0 {
		e.Retain = plan.Nodes[i].Retain
	}
	return e.Retain || slices.Contains(plan.Retain, e.Component)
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

// Loss is one thing that a plan would take away, and that needs consent.
type Loss struct {
	// ID is what consent is stored as. It does not depend on how Message is worded.
	ID      string
	Message string
}

// Losses are those of one plan.
type Losses []Loss

// With adds a loss. reason is stored, and tells this format from every other. The subjects are names, never wording.
func (losses Losses) With(reason, format string, subjects ...any) Losses {
	return append(losses, Loss{ID: fmt.Sprintf("%s %q", reason, subjects), Message: fmt.Sprintf(format, subjects...)})
}

// Except leaves out those with the given IDs.
func (losses Losses) Except(consent []string) Losses {
	return slices.DeleteFunc(slices.Clone(losses), func(l Loss) bool { return slices.Contains(consent, l.ID) })
}

// Split gives the IDs and the messages.
func (losses Losses) Split() (ids, messages []string) {
	for _, l := range losses {
		ids = append(ids, l.ID)
		messages = append(messages, l.Message)
	}
	return ids, messages
}

// Protection says whether an environment is protected, so that removing any component needs consent.
type Protection bool

// The protections.
const (
	Unprotected Protection = false
	Protected   Protection = true
)

// Losses lists each replacement, all data that the plan drops, and in a protected environment each removal too.
func (plan Plan) Losses(inv Inventory, protection Protection) (losses Losses) {
	// To replace a component by an alias is to remove it.
	own := func(n Node) bool { return n.Identity != IdentityAlias }
	for _, e := range inv.Entries() {
		if e.Component == "" || e.Removing || e.Identity == IdentityAlias {
			continue
		}
		losses = append(losses, plan.dataLosses(e)...)
		switch i := slices.IndexFunc(plan.Nodes, func(n Node) bool { return replaces(n, e) && own(n) }); {
		case i >= 0:
			losses = losses.With("Replaced", "%s (%s) would be uninstalled to make way for %s (%s)",
				e.Component, e.Identity, plan.Nodes[i].Component, plan.Nodes[i].Identity)
		case protection == Unprotected:
		case !slices.ContainsFunc(plan.Nodes, func(n Node) bool { return n.Component == e.Component && own(n) }):
			losses = losses.With("Removed", "%s would be removed from a protected environment", e.Component)
		case plan.drops(e.Node):
			losses = losses.With("PartRemoved", "application %s of %s would be removed from a protected environment", e.Part, e.Component)
		}
	}
	slices.SortFunc(losses, func(a, b Loss) int { return strings.Compare(a.Message, b.Message) })
	return slices.Compact(losses)
}

func (plan Plan) dataLosses(e Entry) (losses Losses) {
	stays := slices.ContainsFunc(plan.Nodes, func(n Node) bool { return n.ID == e.ID && !replaces(n, e) })
	retained := !stays && (e.Retain || slices.Contains(plan.Retain, e.Component))
	for _, d := range dropped(e, plan.Nodes...) {
		if d.Stays || retained {
			losses = losses.With("DataLeft", "%s of %s would be dropped, and left behind with its data", d.Name, e.Component)
		} else {
			losses = losses.With("DataDeleted", "%s of %s would be deleted, with its data", d.Name, e.Component)
		}
	}
	return losses
}
