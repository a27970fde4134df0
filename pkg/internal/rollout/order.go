package rollout

import "slices"

// graph maps each node to those that it needs. It has no cycle.
type graph map[ID][]ID

// removalOrder joins the edges of the plan and of the inventory. Half-way
// through a rollout they can disagree, and then the newer edge wins.
func removalOrder(plan Plan, inv Inventory) graph {
	g := graph{}
	for _, n := range plan.Nodes {
		g[n.ID] = slices.Clone(n.After)
	}
	entries := inv.Entries()
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.Revision - a.Revision })
	for _, e := range entries {
		for _, need := range e.After {
			if slices.Contains(g[e.ID], need) {
				continue
			}
			behind := map[ID]bool{}
			if g.visit(need, behind); !behind[e.ID] {
				g[e.ID] = append(g[e.ID], need)
			}
		}
	}
	return g
}

// neededBy returns all that the entries need, directly or not.
func (g graph) neededBy(entries []Entry) map[ID]bool {
	needed := map[ID]bool{}
	for _, e := range entries {
		g.visit(e.ID, needed)
	}
	return needed
}

func (g graph) visit(id ID, needed map[ID]bool) {
	for _, need := range g[id] {
		if !needed[need] {
			needed[need] = true
			g.visit(need, needed)
		}
	}
}
