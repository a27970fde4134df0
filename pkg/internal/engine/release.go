package engine

import (
	"cmp"
	"slices"
)

// release writes each node whose turn has come.
func (p *pass) release() {
	// A node is settled when it is ready, and so is everything before it.
	settled := make(map[ID]bool, len(p.planned))
	var stage Stage
	allSettled := true
	for _, n := range p.in.Revision.Plan.Nodes {
		if n.Stage != stage {
			if !allSettled || !p.liftRestrictions(n.Stage) {
				return
			}
			stage = n.Stage
		}
		if !slices.ContainsFunc(n.After, func(id ID) bool { return !settled[id] }) {
			p.releaseNode(n)
			settled[n.ID] = p.nodes[n.ID].ready() && !n.Awaited
		}
		allSettled = allSettled && settled[n.ID]
	}
}

func (p *pass) releaseNode(n Node) {
	if p.awaited(n) != "" {
		p.out.Ripe = append(p.out.Ripe, n.Component)
		return
	}
	if e, ok := p.delivered(n); ok && p.stale(e) {
		p.reread(e)
	} else if ok {
		p.retry(e)
	} else if p.makeWay(n) && p.mayStart(n) {
		old, number := p.inv[n.ID], p.in.Revision.Number
		// A removal under way may take what n is about to make, and a new spec
		// need not put back what the old one has lost.
		exposed := n.released() && (old.Exposed || old.Due == Redo || p.inv.has(Entry.uninstalling))
		p.write(Entry{Node: n, Revision: number, Since: number, Receipt: old.Receipt, Exposed: exposed, Read: p.reading(n, nil)}, Apply)
		p.nodes[n.ID] = Progress{StartedAt: p.in.Now, Wait: p.nodes[n.ID].Wait}
	}
	// A timeout that starts here needs its wake-up, even if no event follows.
	p.overdue(n, p.nodes[n.ID])
}

// awaited says what n waits for, if others still run it.
func (p *pass) awaited(n Node) string {
	if !n.released() {
		return ""
	}
	return p.in.Awaited[n.Component]
}

// retry gives a node that an earlier revision left failed one attempt of this
// revision's own, and repeats an attempt that only ran out of time.
func (p *pass) retry(e Entry) {
	progress := p.nodes[e.ID]
	if progress.ready() {
		return
	}
	inherited := e.Revision != p.in.Revision.Number
	verdict, _ := p.verdict(e)
	o := p.seen(e)
	switch {
	case inherited && e.Due != "":
		// The write that is still due is this revision's attempt.
		e.Revision, e.Refusal = p.in.Revision.Number, nil
		p.inv[e.ID] = e
	case o.Presence != Intact || o.Digest != e.Digest:
	case inherited && slices.Contains([]Verdict{Unready, Expired, Failing, Stalled}, verdict),
		verdict == Expired && p.reached(progress.RetriedAt.Add(retryPause)), p.mendable(e):
		if !p.mayStart(e.Node) {
			return
		}
		e.Revision = p.in.Revision.Number
		p.write(e, p.another(e))
		progress = p.nodes[e.ID]
		progress.RetriedAt, progress.Redone = p.in.Now, progress.Redone || p.inv[e.ID].Due == Redo
	}
	progress.StartedAt = cmp.Or(progress.StartedAt, p.in.Now)
	p.nodes[e.ID] = progress
}

// repair puts back what others have edited or deleted, as the inventory has it.
// That releases nothing new, so it goes on after a failure too.
func (p *pass) repair(wanted func(Entry) bool) {
	for _, e := range p.inv.Entries() {
		o := p.seen(e)
		switch {
		case e.Removing || e.Found || !wanted(e) || o.Verdict == Suspended:
		case o.exists() && o.Digest != e.Digest && !p.leaving(e) && o.Digest == p.planned[e.ID].Digest:
			// The cluster is ahead of an inventory that came from a backup.
			e.Found = true
			p.inv[e.ID] = e
		case o.Presence == Absent || o.exists() && o.Digest != e.Digest:
			if p.standing(e.After, map[ID]bool{}) {
				p.write(e, Apply)
			}
		case o.Presence == Edited:
			p.write(e, Apply)
		}
	}
}

// standing reports whether the given entries, and all before them, are in place and ready.
func (p *pass) standing(ids []ID, visited map[ID]bool) bool {
	for _, id := range ids {
		e, ok := p.inv[id]
		if !ok || visited[id] {
			continue
		}
		visited[id] = true
		if verdict, _ := p.verdict(e); verdict != Ready || !p.standing(e.After, visited) {
			return false
		}
	}
	return true
}
