package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// checkLook is the pause between two looks at a running check, because a cluster need not allow the watch of Jobs.
const checkLook = 15 * time.Second

func (n Node) isCheck() bool { return n.Kind.Traits().RunsOnce }

func (e Entry) passed() bool { return e.Outcome != nil && e.Outcome.Status == Ready }

// updateChecks stores the outcome of each run that has ended, and finds the checks that this revision has to run again.
func (d *decider) updateChecks() {
	number := d.in.Revision.Number
	// changed holds the last revision that has changed a node, or anything before it.
	changed := map[ID]int{}
	for _, n := range d.in.Revision.Plan.Nodes {
		for _, id := range n.After {
			changed[n.ID] = max(changed[n.ID], changed[id])
		}
		if e, ok := d.delivered(n); ok && n.isCheck() {
			d.updateCheck(e, changed[n.ID])
		}
		if n.Component != "" {
			changed[n.ID] = max(changed[n.ID], cmp.Or(d.inventory[n.ID].Since, number))
		}
	}
}

// updateCheck takes the last revision that has changed something before e.
func (d *decider) updateCheck(e Entry, changed int) {
	revision := d.in.Revision
	if e.Revision != revision.Number && d.out.State.ReadyAt.IsZero() {
		unwanted := !e.passed() && (e.Outcome != nil || revision.UserRetry || revision.Rollback)
		if changed > e.Revision || unwanted || e.Skipped && !revision.Rollback {
			d.outdated[e.ID] = true
			return
		}
	}
	if e.Outcome != nil || e.Pending != "" {
		return
	}
	// A run that is under way counts for this revision, so that a failure gets no second chance.
	e.Revision = revision.Number
	if o := d.observation(e); o.Status == Ready || o.Status == Stalled {
		e.Outcome = new(o.condition(o.Status))
	} else {
		d.requeueAt(d.in.Now.Add(checkLook))
	}
	d.inventory[e.ID] = e
}

// presetOutcome is that of a check which is released without being run. A rollback must not wait for one.
// It keeps the present Cluster and loan, though, so what it restores need not have passed as it is now.
func (d *decider) presetOutcome(n Node) *Condition {
	if !n.isCheck() || !d.in.Revision.Rollback {
		return nil
	}
	return &Condition{Status: Ready, Message: "skipped in a rollback; it runs in the next revision"}
}

// abandoned reports whether e is a check whose run is over, or one that nobody waits for. Neither is put back.
func (d *decider) abandoned(e Entry) bool {
	_, delivered := d.delivered(d.planned[e.ID])
	return e.isCheck() && (e.Outcome != nil || !delivered || !d.releasing())
}

// checkHealth never finds a fault: a check speaks through the verdict, and nothing of it keeps running.
func (d *decider) checkHealth(e Entry) v1alpha1.Health {
	if _, planned := d.planned[e.ID]; planned && !e.passed() {
		return v1alpha1.HealthUnknown
	}
	return v1alpha1.HealthHealthy
}

// WithSubjects gives the named components, and all that the checks among them depend on.
func (plan Plan) WithSubjects(components []string, observed Observations) []string {
	plan = plan.following(plan.producers(observed))
	all, needed := slices.Clone(components), map[ID]bool{}
	for _, n := range slices.Backward(plan.Nodes) {
		if !needed[n.ID] && (!n.isCheck() || !slices.Contains(components, n.Component)) {
			continue
		}
		for _, id := range n.After {
			needed[id] = true
		}
		if n.Component != "" {
			all = append(all, n.Component)
		}
	}
	return distinct(all)
}
