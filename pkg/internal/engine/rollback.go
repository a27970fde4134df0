package engine

import (
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Sparing returns a plan that removes and replaces no component of the inventory, and drops no data. Those that
// it would are left as they are, with what they need. So are trackers, for a fix may come through their references.
func (plan Plan) Sparing(inv Inventory) Plan {
	spared := func(e Entry) bool { return !e.Removing && (e.Component != "" || e.Tracker() && !e.misspelt()) }
	sparing := Plan{Retain: plan.Retain}
	planned, bypass := map[ID]bool{}, map[ID][]ID{}
	for _, n := range plan.Nodes {
		var after []ID
		for _, id := range n.After {
			if planned[id] {
				after = append(after, id)
			}
			after = append(after, bypass[id]...)
		}
		if inv.has(func(e Entry) bool { return spared(e) && (replaces(n, e) || e.ID == n.ID && len(dropped(e, n)) > 0) }) {
			// Order passes through it, but its sources are no other node's concern.
			bypass[n.ID] = slices.DeleteFunc(after, func(id ID) bool { return !plan.releases(id) })
			continue
		}
		n.After = after
		planned[n.ID] = true
		sparing.Nodes = append(sparing.Nodes, n)
	}
	for _, e := range inv.where(func(e Entry) bool { return spared(e) && !planned[e.ID] }) {
		for _, kept := range append(inv.supportOf(e), e) {
			if !planned[kept.ID] && !sparing.leaves(kept.ID) {
				sparing.LeftRunning = append(sparing.LeftRunning, kept.Node)
			}
		}
	}
	return sparing
}

// supportOf lists e's sources with their logins, and the access without which Flux could not uninstall it later.
func (inv Inventory) supportOf(e Entry) []Entry {
	sources := inv.sourcesOf(e)
	var support []Entry
	for _, dependent := range append(sources, e) {
		for _, id := range dependent.After {
			if before := inv[id]; before.Stage == StageLogin || before.Stage == StageAccess && !before.Restricts {
				support = append(support, before)
			}
		}
	}
	return append(support, sources...)
}

func (plan Plan) releases(id ID) bool {
	return slices.ContainsFunc(plan.Nodes, func(n Node) bool { return n.ID == id && n.Stage == StageRelease })
}

// reportLeft lists the components that a sparing plan leaves running. They still count for health.
// They are Waiting, for their change to come back or to be dropped.
func (d *decider) reportLeft(report *Report) {
	for _, n := range d.in.Revision.Plan.LeftRunning {
		e := d.inventory[n.ID]
		if e.Component == "" {
			continue
		}
		health, degraded := d.healthOf(e)
		if i := report.index(e.Component); i >= 0 {
			report.Components[i].Health = worse(report.Components[i].Health, health)
		} else {
			message := sentence("; ", "left running by a rollback, as the undone change has it", degraded)
			status := v1alpha1.ComponentStatus{Name: e.Component, Phase: v1alpha1.PhaseWaiting, Health: health, Message: message}
			report.add(status, Problem{})
		}
		report.Health = worse(report.Health, health)
		report.Left = append(report.Left, e.Component)
	}
	report.Left = distinct(report.Left)
}

// Costs names the components that plan would uninstall or drop data of, and that other would not.
func (plan Plan) Costs(inv Inventory, other Plan) (components []string) {
	loses := func(p Plan, e Entry) bool { return p.Removes(e) || len(dropped(e, p.Nodes...)) > 0 }
	for _, e := range inv {
		if e.Component != "" && !e.Removing && loses(plan, e) && !loses(other, e) {
			components = append(components, e.Component)
		}
	}
	return distinct(components)
}

// SparingOnly is Sparing for the given components.
func (plan Plan) SparingOnly(components []string, inv Inventory) Plan {
	if len(components) == 0 {
		return plan
	}
	some := maps.Clone(inv)
	maps.DeleteFunc(some, func(_ ID, e Entry) bool {
		return !slices.Contains(components, e.Component) && (e.Component != "" || e.Tracker())
	})
	return plan.Sparing(some)
}
