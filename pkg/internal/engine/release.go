package engine

import (
	"cmp"
	"slices"
)

// release writes each node whose turn has come: all earlier stages are ready, and so is all that it is after.
func (d *decider) release() {
	// A node is settled when it is ready, and so is everything before it.
	settled := make(map[ID]bool, len(d.planned))
	var stage Stage
	allSettled := true
	for _, n := range d.in.Revision.Plan.Nodes {
		if n.Stage != stage {
			if !allSettled || !d.liftRestrictions(n.Stage) {
				return
			}
			stage = n.Stage
		}
		if !slices.ContainsFunc(n.After, func(id ID) bool { return !settled[id] }) {
			d.releaseNode(n)
			settled[n.ID] = d.progress[n.ID].ready() && !n.Unpinned
		}
		allSettled = allSettled && settled[n.ID]
	}
}

// releaseNode applies a node that is not at its spec. One that is may get another attempt.
func (d *decider) releaseNode(n Node) {
	if d.runByOthers(n) != "" {
		d.out.Unblocked = append(d.out.Unblocked, n.Component)
		return
	}
	if e, ok := d.delivered(n); ok && d.stale(e) {
		d.reread(e)
	} else if ok {
		d.retry(e)
	} else if d.makeWay(n) && d.mayStart(n) {
		old, number := d.inventory[n.ID], d.in.Revision.Number
		// A removal under way may take what n is about to make, and a new spec
		// need not put back what the old one has lost.
		needsRedo := n.isRelease() && (old.NeedsRedo || old.Pending == Redo || d.inventory.has(Entry.uninstalling))
		next := Entry{Node: n, Revision: number, Since: number, Receipt: old.Receipt, NeedsRedo: needsRedo, Read: d.reading(n, nil)}
		next.Outcome = d.presetOutcome(n)
		next.Skipped = next.Outcome != nil
		delete(d.outdated, n.ID)
		d.schedule(next, Apply)
		d.progress[n.ID] = Progress{StartedAt: d.in.Now, Wait: d.progress[n.ID].Wait}
	}
	// A timeout that starts here needs its wake-up, even if no event follows.
	d.overdue(n, d.progress[n.ID])
}

// runByOthers says what n waits for, if others still run it.
func (d *decider) runByOthers(n Node) string {
	if !n.isRelease() {
		return ""
	}
	return d.in.RunByOthers[n.Component]
}

// retry gives a node that an earlier revision left failed one attempt of this
// revision's own, and repeats an attempt that only ran out of time.
func (d *decider) retry(e Entry) {
	progress := d.progress[e.ID]
	if progress.ready() {
		return
	}
	inherited := e.Revision != d.in.Revision.Number
	status := d.condition(e).Status
	o := d.observation(e)
	switch {
	case inherited && e.Pending != "":
		// The write that is still due is this revision's attempt.
		e.Revision = d.in.Revision.Number
		e.Refusal = nil
		d.inventory[e.ID] = e
	case o.Presence != Intact || o.Digest != e.Digest:
	case inherited && slices.Contains([]Status{Unready, Expired, Failing, Stalled}, status),
		status == Expired && d.reached(progress.RetriedAt.Add(retryPause)), d.repairable(e):
		if !d.mayStart(e.Node) {
			return
		}
		e.Revision = d.in.Revision.Number
		d.schedule(e, d.retryAction(e))
		progress = d.progress[e.ID]
		progress.RetriedAt = d.in.Now
		progress.Redone = progress.Redone || d.inventory[e.ID].Pending == Redo
	}
	progress.StartedAt = cmp.Or(progress.StartedAt, d.in.Now)
	d.progress[e.ID] = progress
}

// repair puts back what others have edited or deleted, as the inventory has it.
// That releases nothing new, so it goes on after a failure too.
func (d *decider) repair(wanted func(Entry) bool) {
	for _, e := range d.inventory.Entries() {
		o := d.observation(e)
		switch {
		case e.Removing || e.UnknownSpec || !wanted(e) || o.Status == Suspended || d.abandoned(e):
		case o.Exists() && o.Digest != e.Digest && !d.leaving(e) && o.Digest == d.planned[e.ID].Digest:
			// The cluster is ahead of an inventory that came from a backup.
			e.UnknownSpec = true
			d.inventory[e.ID] = e
		case o.Presence == Absent || o.Exists() && o.Digest != e.Digest:
			if d.allInPlace(e.After, map[ID]bool{}) {
				d.schedule(e, Apply)
			}
		case o.Presence == Edited:
			d.schedule(e, Apply)
		}
	}
}

// allInPlace reports whether the given entries, and all before them, are in place and ready.
func (d *decider) allInPlace(ids []ID, visited map[ID]bool) bool {
	for _, id := range ids {
		e, ok := d.inventory[id]
		if !ok || visited[id] {
			continue
		}
		visited[id] = true
		if !e.isCheck() && d.condition(e).Status != Ready || !d.allInPlace(e.After, visited) {
			return false
		}
	}
	return true
}
