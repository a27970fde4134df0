package engine

import (
	"cmp"
	"maps"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Decide takes a revision one step further. It does not change its input.
func Decide(in Input) Decision {
	// Prepare: copy the input, and work out what the rest depends on.
	d := newDecider(in)
	d.findRollbackSources()
	d.updateChecks()
	postponed := d.extendDeadline()

	// Judge: first each node, by its observation and the clock, and then the revision, by its nodes.
	d.updateProgress()
	d.conclude()
	d.markReadySources()

	// Act: make writes pending. A suspension stops that only once the revision has its verdict.
	if !in.Suspended || d.out.State.Phase == v1alpha1.PhaseProgressing {
		if d.releasing() && in.Blocker == nil {
			d.release()
			d.prune()
		}
		d.repair(everything)
	}

	// Report: the health of what runs, the status of each component, and where floating references lead.
	d.updateShortfalls()
	d.out.Report = d.report()
	d.out.Report.Postponed = postponed
	d.reportBlocker()
	d.out.Fetches = d.fetches()
	return d.finish(func(e Entry) bool { return !d.rejected(e) })
}

// rejected reports whether e's spec was rejected, and must not slip through once what refused it has gone.
func (d *decider) rejected(e Entry) bool {
	rejected := e.Pending == Apply && e.Refusal != nil && (e.Refusal.Status == Stalled || e.Refusal.Status == Failing)
	return rejected && (!d.releasing() || d.planned[e.ID].Digest != e.Digest)
}

// decider is the working memory of one decision.
type decider struct {
	in        Input
	out       Decision
	inventory Inventory
	progress  map[ID]Progress
	planned   map[ID]Node
	// queued holds the nodes that lack only a slot.
	queued map[ID]bool
	// rollbackSources holds the sources that stay for a rollback.
	rollbackSources map[ID]bool
	// producers holds, for each node that reads values, the nodes that make them.
	producers map[ID][]ID
	// outdated holds the checks that are at their spec, and have to run again all the same.
	outdated map[ID]bool
}

// newDecider orders the plan by the values that its nodes read, and drops the entries that are seen to be gone.
func newDecider(in Input) *decider {
	producers := in.Revision.Plan.producers(in.Observed)
	in.Revision.Plan = in.Revision.Plan.following(producers)
	d := &decider{
		in:        in,
		out:       Decision{State: in.State},
		inventory: make(Inventory, len(in.Inventory)),
		progress:  make(map[ID]Progress, len(in.Revision.Plan.Nodes)),
		planned:   make(map[ID]Node, len(in.Revision.Plan.Nodes)),
		queued:    map[ID]bool{},
		producers: producers,
		outdated:  map[ID]bool{},
	}
	maps.Copy(d.inventory, in.Inventory)
	maps.Copy(d.progress, in.State.Nodes)
	d.out.Inventory = d.inventory
	d.out.State.Nodes = d.progress

	maps.DeleteFunc(d.inventory, func(_ ID, e Entry) bool { return e.Removing && d.observation(e).Presence == Absent })

	for _, n := range in.Revision.Plan.Nodes {
		d.planned[n.ID] = n
	}
	for id, e := range d.inventory {
		d.inventory[id] = d.updateFromPlan(e)
	}
	return d
}

// updateFromPlan gives e what the plan changes without a write. Above all Retain,
// which must hold even if the revision that asks for it is never released.
func (d *decider) updateFromPlan(e Entry) Entry {
	switch n, planned := d.planned[e.ID]; {
	case !planned || e.Removing:
		e.Since = 0
	case e.Digest != n.Digest:
		e.Since = 0
		e.Retain = n.Retain
	default:
		e.Since = cmp.Or(e.Since, d.in.Revision.Number)
		e.Node = n
	}
	return e
}

// finish lists the pending writes that are to be carried out, and completes the report.
func (d *decider) finish(carryOut func(Entry) bool) Decision {
	d.out.Writes = d.inventory.where(func(e Entry) bool { return e.Pending != "" && carryOut(e) })
	// Most components have no problem, and a stored report must equal the one that is read back.
	maps.DeleteFunc(d.out.Report.Problems, func(_ string, p Problem) bool { return p == Problem{} })
	if len(d.out.Report.Problems) == 0 {
		d.out.Report.Problems = nil
	}
	d.out.Report.InFlight = len(d.inventory.where(d.inFlight))
	d.out.Report.Queued = len(d.queued) > 0
	return d.out
}

// observation returns the observation of e, if that reflects e's last write.
func (d *decider) observation(e Entry) Observation {
	o := d.in.Observed[e.ID]
	if e.Pending != "" || o.Receipt != e.Receipt {
		return Observation{Fresh: o.Fresh}
	}
	return o
}

// delivered returns n's entry, if that is at n's spec and is staying.
func (d *decider) delivered(n Node) (Entry, bool) {
	e, ok := d.inventory[n.ID]
	return e, ok && e.Digest == n.Digest && !e.Removing && !e.UnknownSpec && !d.outdated[n.ID]
}

// releasing reports whether the revision may still change what runs.
func (d *decider) releasing() bool {
	switch d.out.State.Phase {
	case v1alpha1.PhaseProgressing:
		// A failure that awaits its fresh observation holds like one that has it.
		return len(d.out.Recheck) == 0 || d.in.Revision.Continue
	case v1alpha1.PhaseReady:
		return true
	}
	return d.in.Revision.Continue
}

// schedule makes a write pending. Whatever was known of the node is void from here.
func (d *decider) schedule(e Entry, action Action) {
	e.Pending = action
	e.Refusal = nil
	if e.isRelease() && action != Remove {
		e.UnverifiedSince = cmp.Or(d.inventory[e.ID].UnverifiedSince, d.in.Now)
	}
	d.inventory[e.ID] = e
	if progress, ok := d.progress[e.ID]; ok {
		progress.ReadyAt = time.Time{}
		progress.FailingSince = time.Time{}
		d.progress[e.ID] = progress
	}
}

// reached reports whether t has come, and otherwise asks for another decision then.
func (d *decider) reached(t time.Time) bool {
	d.requeueAt(t)
	return !d.in.Now.Before(t)
}

func (d *decider) requeueAt(t time.Time) {
	if d.in.Now.Before(t) && (d.out.RequeueAt.IsZero() || t.Before(d.out.RequeueAt)) {
		d.out.RequeueAt = t
	}
}
