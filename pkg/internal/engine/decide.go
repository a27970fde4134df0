package engine

import (
	"cmp"
	"maps"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Decide takes a revision one step further. It does not change its input.
func Decide(in Input) Decision {
	p := begin(in)
	p.keepSources()
	postponed := p.postpone()
	p.judge()
	p.conclude()
	p.markSources()
	if !in.Suspended || p.out.State.Phase == v1alpha1.PhaseProgressing {
		if p.releasing() && in.Obstacle == nil {
			p.release()
			p.prune()
		}
		p.repair(everything)
	}
	p.followShortfalls()
	p.out.Report, p.out.Sightings = p.report(), p.sightings()
	p.out.Report.Postponed = postponed
	p.reportObstacle()
	return p.finish(func(e Entry) bool { return !p.held(e) })
}

func (p *pass) reportObstacle() {
	if p.in.Obstacle != nil {
		p.out.Report.Notice = p.in.Obstacle.Message
	}
}

// held reports whether e's spec was rejected, and must not slip through once the obstacle has gone.
func (p *pass) held(e Entry) bool {
	rejected := e.Due == Apply && e.Refusal != nil && (e.Refusal.Verdict == Stalled || e.Refusal.Verdict == Failing)
	return rejected && (!p.releasing() || p.planned[e.ID].Digest != e.Digest)
}

// pass is the working memory of one decision.
type pass struct {
	in      Input
	out     Decision
	inv     Inventory
	nodes   map[ID]Progress
	planned map[ID]Node
	// queued holds the nodes that lack only a slot.
	queued map[ID]bool
	// kept holds the sources that stay for a rollback.
	kept map[ID]bool
	// makers holds, for each node that reads values, the nodes that make them.
	makers map[ID][]ID
}

func begin(in Input) *pass {
	makers := in.Revision.Plan.makers(in.Observed)
	in.Revision.Plan = in.Revision.Plan.following(makers)
	p := &pass{
		in:      in,
		out:     Decision{State: in.State},
		inv:     make(Inventory, len(in.Inventory)),
		nodes:   make(map[ID]Progress, len(in.Revision.Plan.Nodes)),
		planned: make(map[ID]Node, len(in.Revision.Plan.Nodes)),
		queued:  map[ID]bool{},
		makers:  makers,
	}
	maps.Copy(p.inv, in.Inventory)
	maps.Copy(p.nodes, in.State.Nodes)
	p.out.Inventory, p.out.State.Nodes = p.inv, p.nodes

	maps.DeleteFunc(p.inv, func(_ ID, e Entry) bool { return e.Removing && p.seen(e).Presence == Absent })

	for _, n := range in.Revision.Plan.Nodes {
		p.planned[n.ID] = n
	}
	for id, e := range p.inv {
		p.inv[id] = p.takeOver(e)
	}
	return p
}

// takeOver gives e what the plan changes without a write. Above all Retain,
// which must hold even if the revision that asks for it is never released.
func (p *pass) takeOver(e Entry) Entry {
	switch n, planned := p.planned[e.ID]; {
	case !planned || e.Removing:
		e.Since = 0
	case e.Digest != n.Digest:
		e.Since, e.Retain = 0, n.Retain
	default:
		e.Since, e.Node = cmp.Or(e.Since, p.in.Revision.Number), n
	}
	return e
}

func (p *pass) finish(carryOut func(Entry) bool) Decision {
	p.out.Steps = p.inv.where(func(e Entry) bool { return e.Due != "" && carryOut(e) })
	p.out.Report.InFlight, p.out.Report.Queued = len(p.inv.where(p.inFlight)), len(p.queued) > 0
	return p.out
}

// seen returns the observation of e, if that reflects e's last write.
func (p *pass) seen(e Entry) Observation {
	o := p.in.Observed[e.ID]
	if e.Due != "" || o.Follows != e.Receipt {
		return Observation{Fresh: o.Fresh}
	}
	return o
}

// delivered returns n's entry, if that is at n's spec and is staying.
func (p *pass) delivered(n Node) (Entry, bool) {
	e, ok := p.inv[n.ID]
	return e, ok && e.Digest == n.Digest && !e.Removing && !e.Found
}

// releasing reports whether the revision may still change what runs.
func (p *pass) releasing() bool {
	switch p.out.State.Phase {
	case v1alpha1.PhaseProgressing:
		// A failure that awaits its fresh observation holds like one that has it.
		return len(p.out.Recheck) == 0 || p.in.Revision.Continue
	case v1alpha1.PhaseReady:
		return true
	}
	return p.in.Revision.Continue
}

// write makes an action due. Whatever was known of the node is void from here.
func (p *pass) write(e Entry, action Action) {
	e.Due, e.Refusal = action, nil
	if e.released() && action != Remove {
		e.Unproven = cmp.Or(p.inv[e.ID].Unproven, p.in.Now)
	}
	p.inv[e.ID] = e
	if progress, ok := p.nodes[e.ID]; ok {
		progress.ReadyAt, progress.FailingSince = time.Time{}, time.Time{}
		p.nodes[e.ID] = progress
	}
}

// reached reports whether t has come, and otherwise asks to be woken then.
func (p *pass) reached(t time.Time) bool {
	if !p.in.Now.Before(t) {
		return true
	}
	if p.out.Wake.IsZero() || t.Before(p.out.Wake) {
		p.out.Wake = t
	}
	return false
}
