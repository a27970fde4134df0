package engine

import "time"

// Doubts reports whether the driver's Ready is not enough for e: its contents must show that it runs.
// They do so once for each write, and once more for a repair. After that they only count for health.
func (in Input) Doubts(e Entry) bool {
	return e.released() && !e.NoWait && (!e.Unproven.IsZero() || in.repairs(e))
}

// repairs reports whether the revision is a repair that has yet to see e ready.
func (in Input) repairs(e Entry) bool { return in.Revision.Repair && !in.State.Nodes[e.ID].WasReady }

// mendable reports whether a repair still owes e its one Redo. That is not spent on running a failed Job again.
func (p *pass) mendable(e Entry) bool {
	o := p.seen(e)
	failed := o.Doubt != nil && o.Doubt.Verdict == Stalled && e.Revision == p.in.Revision.Number
	return p.in.repairs(e) && !p.nodes[e.ID].Redone && o.Verdict == Ready && o.Damage != "" && !failed
}

// proof is the verdict of e's contents, where its driver says that it is ready.
func (p *pass) proof(e Entry, o Observation) (Verdict, string) {
	switch {
	case p.mendable(e):
		return Unready, o.Damage
	case p.in.Doubts(e) && o.Doubt != nil:
		return o.Doubt.Verdict, o.Doubt.Message
	case p.in.Doubts(e) && p.in.repairs(e) && o.Damage != "":
		return Failing, o.Damage
	}
	return Ready, o.Message
}

// proven notes that e has been seen ready since its last write.
func (p *pass) proven(e Entry) {
	if !e.Unproven.IsZero() {
		e.Unproven = time.Time{}
		p.inv[e.ID] = e
	}
}

// another is the action that gives e a new attempt. A driver that takes it for ready would do nothing on a retry.
func (p *pass) another(e Entry) Action {
	if o := p.seen(e); o.Verdict == Ready && o.Damage != "" {
		return Redo
	}
	return Retry
}
