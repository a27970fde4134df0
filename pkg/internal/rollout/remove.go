package rollout

import (
	"cmp"
	"slices"
)

// leaving reports whether e has no place in the plan.
func (p *pass) leaving(e Entry) bool {
	_, wanted := p.planned[e.ID]
	return !wanted || e.Removing
}

// prune removes what left the plan once all else is ready, and then has the
// nodes that stay put back whatever went with it.
func (p *pass) prune() {
	if !p.allReady() {
		return
	}
	p.removeInOrder(p.leaving)
	if p.inv.has(func(e Entry) bool { return e.Stage == StageRelease && p.leaving(e) }) {
		return
	}
	for _, e := range p.inv.Entries() {
		if e.Exposed {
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
	gone = true
	for _, e := range p.inv {
		if match(e) {
			p.remove(e.ID)
			gone = false
		}
	}
	return gone
}

// removeInOrder removes those of the matching entries that no other one needs.
func (p *pass) removeInOrder(match func(Entry) bool) {
	entries := slices.DeleteFunc(p.inv.Entries(), func(e Entry) bool { return !match(e) })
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
	if e.Stage == StageRelease && !e.Retain {
		p.expose(e)
	}
	e.Removing, e.Exposed = true, false
	p.write(e, Remove)
}

// expose marks the nodes that hold something that goes with leaver, as after a
// rename. Where the leaver's holdings are unknown, any later node may have them.
func (p *pass) expose(leaver Entry) {
	goes := map[string]bool{}
	for _, thing := range p.seen(leaver).Holds {
		goes[thing] = true
	}
	for _, e := range p.inv {
		if e.Stage != StageRelease || p.leaving(e) || e.ID == leaver.ID {
			continue
		}
		holds := p.seen(e).Holds
		unknown := (len(goes) == 0 || p.seen(e).Presence == Unseen) && e.Revision > leaver.Revision
		if unknown || slices.ContainsFunc(holds, func(thing string) bool { return goes[thing] }) {
			e.Exposed = true
			p.inv[e.ID] = e
		}
	}
}

func (p *pass) removalMessage(e Entry) string {
	if e.Refusal != nil {
		return e.Refusal.Message
	}
	return cmp.Or(p.seen(e).Message, "being removed")
}
