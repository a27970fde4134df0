// Package diff says what a plan changes, object by object and field by field. It is pure.
package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Release compares what has been delivered with a plan. It leaves the environment unnamed.
func Release(delivered engine.Inventory, plan engine.Plan) v1alpha1.Diff {
	before := side{}
	for id, e := range delivered {
		// Neither is what the inventory says, so both are written again.
		if e.Removing || e.UnknownSpec {
			e.Digest = ""
		}
		before[id] = e.Node
	}
	return compare(before, plan, plan.RollbackSources(delivered))
}

// Plans compares the plans of two revisions.
func Plans(from, to engine.Plan) v1alpha1.Diff {
	d := compare(sideOf(from), to, to.RollbackSources(from.Ran()))
	for _, ref := range from.Unpinned() {
		if !slices.Contains(d.Unresolved, ref) {
			d.Unresolved = append(d.Unresolved, ref)
		}
	}
	return d
}

type side map[engine.ID]engine.Node

func sideOf(plan engine.Plan) side {
	s := make(side, len(plan.Nodes))
	for _, n := range plan.Nodes {
		s[n.ID] = n
	}
	return s
}

// compare leaves out the sources that are kept.
func compare(before side, plan engine.Plan, kept map[engine.ID]bool) v1alpha1.Diff {
	d, after := v1alpha1.Diff{Unresolved: plan.Unpinned()}, sideOf(plan)
	after.await(before)
	all := maps.Clone(before)
	maps.Copy(all, after)
	changed := map[unit]bool{}
	for _, n := range slices.SortedFunc(maps.Values(all), inOrder) {
		was, is := before[n.ID], after[n.ID]
		if n.Part != "" || placeholder(n) {
			// Its query is in no node of its own, so that is always compared.
			changed[unit{component: n.Component}] = true
		}
		if placeholder(n) || kept[n.ID] || was.ID == is.ID && was.Digest == is.Digest {
			continue
		}
		action := actionOf(was, is)
		d.Objects = append(d.Objects, v1alpha1.ObjectChange{Object: string(n.ID), Action: action})
		switch {
		case n.Component != "":
			changed[unit{n.Component, n.Part}] = true
		case n.Stage == engine.StageAccess, n.Stage == engine.StagePrecondition:
			d.Namespace = append(d.Namespace,
				v1alpha1.Change{Name: string(n.ID), Action: action, Fields: changes(before.objects(was), after.objects(is))})
		}
	}
	unitsBefore, unitsAfter := before.units(), after.units()
	for _, u := range slices.SortedFunc(maps.Keys(changed), func(a, b unit) int { return cmp.Compare(a.name(), b.name()) }) {
		was, is := unitsBefore(u), unitsAfter(u)
		change := v1alpha1.Change{
			Name: u.name(), Action: actionOf(was[0], is[0]), Fields: changes(before.objects(was...), after.objects(is...)),
		}
		if after.awaitsPin(is[0]) {
			change.Fields = slices.DeleteFunc(change.Fields, dropsPin)
		}
		change.Retained = change.Action == v1alpha1.ActionDelete && (was[0].Retain || slices.Contains(plan.Retain, u.component))
		if is[0].Kind != nodekind.Config || change.Action != v1alpha1.ActionUpdate || len(change.Fields) > 0 {
			d.Components = append(d.Components, change)
		}
	}
	return d
}

func inOrder(a, b engine.Node) int {
	return cmp.Or(cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.ID, b.ID))
}

// unit is a component, or one of its applications.
type unit struct{ component, part string }

func (u unit) name() string { return strings.TrimSuffix(u.component+"/"+u.part, "/") }

// units gives a function that lists the nodes of a unit, or else a single zero node.
func (s side) units() func(unit) []engine.Node {
	nodes, parts := map[unit][]engine.Node{}, map[unit][]engine.Node{}
	for _, n := range s {
		u := unit{n.Component, n.Part}
		nodes[u] = append(nodes[u], n)
		if u.part != "" {
			u.part = ""
			parts[u] = append(parts[u], n)
		}
	}
	return func(u unit) []engine.Node {
		switch {
		case nodes[u] != nil:
			slices.SortFunc(nodes[u], inOrder)
			return nodes[u]
		case parts[u] != nil:
			return []engine.Node{s.query(slices.MinFunc(parts[u], inOrder))}
		}
		return []engine.Node{{}}
	}
}

func actionOf(was, is engine.Node) v1alpha1.Action {
	switch {
	case was.ID == "":
		return v1alpha1.ActionCreate
	case is.ID == "":
		return v1alpha1.ActionDelete
	case was.Identity != is.Identity:
		return v1alpha1.ActionReplace
	}
	return v1alpha1.ActionUpdate
}

// awaitsPin reports whether n reads a tag or an exact version whose content is not known yet.
func (s side) awaitsPin(n engine.Node) bool {
	return n.Unpinned && n.Tracks.Exact ||
		slices.ContainsFunc(n.After, func(id engine.ID) bool { return s[id].Stage == engine.StageSource && s.awaitsPin(s[id]) })
}

// dropsPin reports whether a source seems to lose its commit or digest, as one does that is yet to get the next.
func dropsPin(c v1alpha1.FieldChange) bool {
	return c.To == nil && (c.Path == "GitRepository.spec.ref.commit" || c.Path == "OCIRepository.spec.ref.digest")
}
