package engine

import (
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// isSource reports whether n is a source that Flux fetches for components to read.
func (n Node) isSource() bool {
	return n.Stage == StageSource && n.Kind == nodekind.Object && n.Component == "" && !n.Tracker()
}

// lasting reports whether the last attempt failed for a cause that time seldom heals.
func (s Status) lasting() bool { return s == Expired || s == Failing || s == Stalled }

// needless reports whether e is a source that fails, while all that reads it runs as planned. It holds nothing up.
func (d *decider) needless(e Entry) bool {
	if o := d.observation(e); !e.isSource() || o.Presence != Intact || o.Status != Unready && !o.Status.lasting() {
		return false
	}
	read, hasReader := map[ID]bool{e.ID: true}, false
	for _, n := range d.in.Revision.Plan.Nodes {
		switch {
		case n.Tracker() || !slices.ContainsFunc(n.After, func(id ID) bool { return read[id] }):
		case n.Stage == StageSource:
			read[n.ID] = true
		case !d.runs(n):
			return false
		default:
			hasReader = true
		}
	}
	return hasReader
}

// runs reports whether n is delivered and ready. A periodic run of Flux does not revoke that.
func (d *decider) runs(n Node) bool {
	e, delivered := d.delivered(n)
	if !delivered {
		return false
	}
	status := d.observedCondition(e).Status
	return status == Ready || status == Working && d.progress[n.ID].ready()
}

// RollbackSources names the sources that stay for a rollback, although the plan has no place for them. They are those that
// ready revisions read last. Flux holds what they have fetched, which their origin may no longer have.
func (plan Plan) RollbackSources(inv Inventory) map[ID]bool {
	return plan.rollbackSources(inv, everything)
}

func (plan Plan) rollbackSources(inv Inventory, usable func(Entry) bool) map[ID]bool {
	staying := make(map[ID]bool, len(plan.Nodes))
	shard := ""
	for _, n := range slices.Concat(plan.LeftRunning, plan.Nodes) {
		staying[n.ID] = true
		shard = n.Shard
	}
	former := inv.where(func(e Entry) bool { return e.ReadyIn > 0 && !e.Removing && !e.UnknownSpec && !staying[e.ID] })
	last := 0
	for _, e := range former {
		last = max(last, e.ReadyIn)
	}
	kept := map[ID]bool{}
	for _, e := range former {
		// A shard that is left may be shut down, and would then never let the source go.
		if e.ReadyIn == last && e.Shard == shard && usable(e) {
			kept[e.ID] = true
		}
	}
	// A source would fail without its login or its repository.
	unsupported := func(id ID, _ bool) bool {
		return slices.ContainsFunc(inv[id].After, func(need ID) bool { return !staying[need] && !kept[need] })
	}
	for before := -1; before != len(kept); {
		before = len(kept)
		maps.DeleteFunc(kept, unsupported)
	}
	return kept
}

// findRollbackSources notes the sources that must not be pruned, but for those of which Flux holds nothing any more.
func (d *decider) findRollbackSources() {
	d.rollbackSources = d.in.Revision.Plan.rollbackSources(d.inventory, func(e Entry) bool {
		o := d.observation(e)
		return o.Presence != Absent && o.Presence != Terminating && !o.Status.lasting()
	})
}

// markReadySources notes that a ready revision reads the plan's sources. It changes no entry if they show that already.
func (d *decider) markReadySources() {
	if d.out.State.ReadyAt.IsZero() {
		return
	}
	planned := func(e Entry) bool { return e.isSource() && d.planned[e.ID].Digest == e.Digest }
	sources := d.inventory.where(planned)
	if len(sources) == 0 {
		return
	}
	mark := sources[0].ReadyIn
	if mark > 0 && !d.inventory.has(func(e Entry) bool { return planned(e) && e.ReadyIn != mark || !planned(e) && e.ReadyIn >= mark }) {
		return
	}
	for _, e := range sources {
		e.ReadyIn = d.in.Revision.Number
		d.inventory[e.ID] = e
	}
}

// Ran gives the inventory that the plan leaves once it is ready.
func (plan Plan) Ran() Inventory {
	inv := make(Inventory, len(plan.Nodes))
	for _, n := range plan.Nodes {
		e := Entry{Node: n}
		if n.isSource() {
			e.ReadyIn = 1
		}
		inv[n.ID] = e
	}
	return inv
}
