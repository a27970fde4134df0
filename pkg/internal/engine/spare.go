package engine

import (
	"maps"
	"slices"
)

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
