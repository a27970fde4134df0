package importer

import (
	"cmp"
	"fmt"
	"slices"
)

// order turns dependsOn, and that of the parents, into edges between components.
func (s *stage) order() {
	// below has each component under its own object, and under every Kustomization above that.
	below := map[key][]*component{}
	for _, c := range s.components {
		for _, k := range append(s.catalog.ancestors(c.from), c.from.key) {
			below[k] = append(below[k], c)
		}
	}
	for _, c := range s.components {
		t := dependencySearch{s, c, below, map[key]bool{}}
		t.trace(c.from.key)
		for _, parent := range s.catalog.ancestors(c.from) {
			t.trace(parent)
		}
	}
}

// dependencySearch is the search for all that one component waits for.
type dependencySearch struct {
	*stage
	waiter *component
	below  map[key][]*component
	seen   map[key]bool
}

// trace follows the dependsOn of an object, and goes on through whatever gives nothing to wait for.
func (t dependencySearch) trace(from key) {
	if t.seen[from] {
		return
	}
	t.seen[from] = true
	o := t.catalog.byKey[from]
	// A HelmRelease's dependsOn has the same form.
	for i, ref := range t.catalog.parentSpec(from).DependsOn {
		field, on := fmt.Sprintf("spec.dependsOn[%d]", i), key{from.Kind, cmp.Or(ref.Namespace, from.Namespace), ref.Name}
		group, spec := t.below[on], t.catalog.parentSpec(on)
		switch {
		case slices.Contains(group, t.waiter):
			// It cannot wait for a group that it is part of.
		case len(group) == 0:
			t.drop(o, field, "the %s is not among what is imported for %s; if it becomes an Environment, name that in requires",
				on, t.namespace)
			t.trace(on)
		case o != t.waiter.from && !t.carries(on) && !spec.Wait && len(spec.HealthChecks) == 0:
			t.drop(o, field, "the parent %s is Ready before its children are, so they get no order in %s; if they need one, add dependsOn",
				on, t.namespace)
			t.trace(on)
		default:
			t.waiter.after = append(t.waiter.after, group...)
			if ref.ReadyExpr != "" {
				t.drop(o, field+".readyExpr", "the component waits until %s is Ready at the same revision; "+
					"put a further condition in that one's healthCheckExprs", ref.Name)
			}
			if other := t.leftBelow(on); other != nil {
				t.drop(o, field, "the %s also has the %s, which is not among what is imported for %s; "+
					"if that becomes an Environment, name it in requires", on, other, t.namespace)
			}
		}
	}
}

// carries says whether an object is itself a component.
func (t dependencySearch) carries(k key) bool {
	return slices.ContainsFunc(t.below[k], func(c *component) bool { return c.from.key == k })
}

// leftBelow finds a release under a parent that the stage lacks.
func (t dependencySearch) leftBelow(parent key) *Object {
	for _, o := range t.catalog.Objects {
		if t.catalog.parents[parent] && o.deploys() && !t.carries(o.key) &&
			slices.Contains(t.catalog.ancestors(o), parent) && !t.catalog.isParent(o) {
			return o
		}
	}
	return nil
}
