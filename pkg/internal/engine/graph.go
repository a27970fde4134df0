package engine

import "slices"

// graph maps each node to those that it needs. It has no cycle.
type graph map[ID][]ID

// removalOrder joins the edges of the inventory and of the plan. Half-way
// through a revision they can disagree. Then what runs outranks what is only
// planned, and of two nodes that run, the newer wins.
func removalOrder(plan Plan, inv Inventory) graph {
	g := graph{}
	var older []Entry
	for _, e := range inv.Entries() {
		if e.Since > 0 {
			// These edges are all of one plan, so they close no cycle.
			g[e.ID] = slices.Clone(e.After)
		} else {
			older = append(older, e)
		}
	}
	slices.SortStableFunc(older, func(a, b Entry) int { return b.Revision - a.Revision })
	for _, e := range older {
		g.add(e.Node)
	}
	for _, n := range plan.Nodes {
		g.add(n)
	}
	return g
}

// add gives g those of n's edges that close no cycle.
func (g graph) add(n Node) {
	for _, need := range n.After {
		if slices.Contains(g[n.ID], need) {
			continue
		}
		behind := map[ID]bool{}
		g.visit(need, behind)
		if !behind[n.ID] {
			g[n.ID] = append(g[n.ID], need)
		}
	}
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
