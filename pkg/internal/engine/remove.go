package engine

import (
	"cmp"
	"slices"
)

// leaving reports whether e has no place in the plan.
func (p *pass) leaving(e Entry) bool {
	_, wanted := p.planned[e.ID]
	return e.Removing || !wanted && !p.kept[e.ID] && !p.in.Revision.Plan.leaves(e.ID)
}

// prune removes what left the plan once all else is ready, and then has the
// nodes that stay put back whatever went with it.
func (p *pass) prune() {
	if !p.allReady() || len(p.in.Awaited) > 0 {
		return
	}
	p.removeInOrder(p.leaving)
	if p.inv.has(func(e Entry) bool { return e.Stage == StageRelease && p.leaving(e) }) {
		return
	}
	for _, e := range p.inv.Entries() {
		if e.Exposed && p.mayStart(e.Node) {
			e.Exposed = false
			p.write(e, Redo)
		}
	}
}

// liftRestrictions removes the restricting nodes that left the plan before the
// given stage, and reports whether they are gone.
func (p *pass) liftRestrictions(before Stage) bool {
	return p.removeAll(func(e Entry) bool { return e.Restricts && e.Stage < before && p.leaving(e) })
}

// makeWay removes what must go before n is released, and reports whether it is gone.
func (p *pass) makeWay(n Node) bool {
	return p.removeAll(func(e Entry) bool { return e.ID == n.ID && e.Removing || replaces(n, e) })
}

func (p *pass) removeAll(match func(Entry) bool) (gone bool) {
	if !p.inv.has(match) {
		return true
	}
	p.removeInOrder(match)
	return false
}

// removeInOrder removes those of the matching entries that no other one needs.
func (p *pass) removeInOrder(match func(Entry) bool) {
	entries := p.inv.where(match)
	if len(entries) == 0 {
		return
	}
	needed := removalOrder(p.in.Revision.Plan, p.inv).neededBy(entries)
	last := entries[len(entries)-1].Stage
	for _, e := range entries {
		if e.Removing || e.Stage == last && !needed[e.ID] {
			p.remove(e.ID)
		}
	}
}

func (p *pass) remove(id ID) {
	e := p.inv[id]
	if e.Removing && !p.seen(e).exists() {
		return
	}
	// A policy of retain is for when the component goes, not for an application that leaves its list.
	if len(p.planned) > 0 && p.in.Revision.Plan.drops(e.Node) {
		e.Retain = false
	}
	e.Removing, e.Exposed = true, false
	if e.uninstalling() {
		p.expose(e)
	}
	p.write(e, Remove)
}

// uninstalling reports whether e is going, and takes what it made along.
func (e Entry) uninstalling() bool { return e.Removing && e.released() && !e.Retain }

// expose marks the nodes that may hold something that goes with leaver, as after a rename.
func (p *pass) expose(leaver Entry) {
	old := p.seen(leaver)
	goes := map[string]bool{}
	for _, thing := range old.Holds {
		goes[thing] = true
	}
	for _, e := range p.inv {
		if !e.released() || e.Removing || e.ID == leaver.ID {
			continue
		}
		o := p.seen(e)
		shares := slices.ContainsFunc(o.Holds, func(thing string) bool { return goes[thing] })
		// Holdings are reported when an attempt ends. Until then, only having
		// stood in one plan with the leaver shows that a node shares nothing.
		unknown := len(goes) == 0 || old.Verdict == Working || o.Verdict != Ready
		apart := e.Since == 0 || e.Since > leaver.Revision
		if shares || unknown && apart {
			e.Exposed = true
			p.inv[e.ID] = e
		}
	}
}

func (p *pass) removalMessage(e Entry) string {
	if wait := p.nodes[e.ID].Wait; wait.lasts() && p.in.Observed[e.ID].Earlier > 0 {
		return wait.message()
	}
	if e.Refusal != nil {
		return e.Refusal.Message
	}
	if e.Orphan {
		return "being left to Flux"
	}
	return cmp.Or(p.seen(e).Message, "being removed")
}
