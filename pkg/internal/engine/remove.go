package engine

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// leaving reports whether e has no place in the plan.
func (d *decider) leaving(e Entry) bool {
	_, wanted := d.planned[e.ID]
	return e.Removing || !wanted && !d.rollbackSources[e.ID] && !d.in.Revision.Plan.leaves(e.ID)
}

// prune removes what left the plan once all else is ready, and then has the
// nodes that stay put back whatever went with it.
func (d *decider) prune() {
	if !d.allReady() || len(d.in.RunByOthers) > 0 {
		return
	}
	d.removeInOrder(d.leaving)
	if d.inventory.has(func(e Entry) bool { return e.Stage == StageRelease && d.leaving(e) }) {
		return
	}
	for _, e := range d.inventory.Entries() {
		if e.NeedsRedo && d.mayStart(e.Node) {
			e.NeedsRedo = false
			d.schedule(e, Redo)
		}
	}
}

// liftRestrictions removes the restricting nodes that left the plan before the
// given stage, and reports whether they are gone.
func (d *decider) liftRestrictions(before Stage) bool {
	return d.removeInOrder(func(e Entry) bool { return e.Restricts && e.Stage < before && d.leaving(e) })
}

// makeWay removes what must go before n is released, and reports whether it is gone.
func (d *decider) makeWay(n Node) bool {
	return d.removeInOrder(func(e Entry) bool { return e.ID == n.ID && e.Removing || replaces(n, e) })
}

// removeInOrder removes those of the matching entries that no other one needs, and reports whether all are gone.
func (d *decider) removeInOrder(match func(Entry) bool) (gone bool) {
	entries := d.inventory.where(match)
	if len(entries) == 0 {
		return true
	}
	needed := removalOrder(d.in.Revision.Plan, d.inventory).neededBy(entries)
	last := entries[len(entries)-1].Stage
	for _, e := range entries {
		if e.Removing || e.Stage == last && !needed[e.ID] {
			d.remove(e.ID)
		}
	}
	return false
}

func (d *decider) remove(id ID) {
	e := d.inventory[id]
	if e.Removing && !d.observation(e).Exists() {
		return
	}
	// A policy of retain is for when the component goes, not for an application that leaves its list.
	if len(d.planned) > 0 && d.in.Revision.Plan.drops(e.Node) {
		e.Retain = false
	}
	e.Removing = true
	e.NeedsRedo = false
	if e.uninstalling() {
		d.markNeedsRedo(e)
	}
	d.schedule(e, Remove)
}

// uninstalling reports whether e is going, and takes what it made along.
func (e Entry) uninstalling() bool { return e.Removing && e.isRelease() && !e.Retain }

// markNeedsRedo marks the nodes that may hold something that goes with removed, as after a rename.
func (d *decider) markNeedsRedo(removed Entry) {
	old := d.observation(removed)
	goes := sets.New(old.Objects...)
	for _, e := range d.inventory {
		if !e.isRelease() || e.Removing || e.ID == removed.ID {
			continue
		}
		o := d.observation(e)
		shares := slices.ContainsFunc(o.Objects, goes.Has)
		// Objects are reported when an attempt ends. Until then, only having
		// stood in one plan with the removed node shows that a node shares nothing.
		unknown := len(goes) == 0 || old.Status == Working || o.Status != Ready
		apart := e.Since == 0 || e.Since > removed.Revision
		if shares || unknown && apart {
			e.NeedsRedo = true
			d.inventory[e.ID] = e
		}
	}
}

// removal says how the removal of e is going.
func (d *decider) removal(e Entry) Condition {
	switch wait, o := d.progress[e.ID].Wait, d.observation(e); {
	case wait.lasts() && d.in.Observed[e.ID].PriorAttempt > 0:
		return Condition{Message: wait.message()}
	case e.Refusal != nil:
		return *e.Refusal
	case e.Orphan:
		return Condition{Message: "being left to Flux"}
	default:
		return Condition{Message: cmp.Or(o.Message, "being removed"), Problem: o.Problem}
	}
}
