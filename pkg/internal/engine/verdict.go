package engine

import (
	"cmp"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// conclude gives the revision its verdict, once there is one.
func (d *decider) conclude() {
	state := &d.out.State
	if d.complete() {
		if state.Phase == v1alpha1.PhaseProgressing {
			state.Phase = v1alpha1.PhaseReady
			state.FinishedAt = d.in.Now
		}
		if d.releasing() {
			state.ReadyAt = cmp.Or(state.ReadyAt, d.in.Now)
		}
		return
	}
	if state.Phase != v1alpha1.PhaseProgressing || len(d.out.Recheck) > 0 {
		return
	}
	if o := d.in.Blocker; o != nil && o.Status == Stalled {
		*state = state.Concluded(v1alpha1.PhaseFailed, o.Message, d.in.Now)
		return
	}
	for _, phase := range []v1alpha1.Phase{v1alpha1.PhaseFailed, v1alpha1.PhaseTimedOut} {
		if message := d.failures(phase); message != "" {
			*state = state.Concluded(phase, message, d.in.Now)
			d.out.AtFault = d.atFault()
			return
		}
	}
	if d.reached(d.in.Revision.Deadline) {
		if message, sure := d.unfinished(); sure {
			*state = state.Concluded(v1alpha1.PhaseTimedOut, message, d.in.Now)
		}
	}
}

func (d *decider) allReady() bool {
	return !slices.ContainsFunc(d.in.Revision.Plan.Nodes, func(n Node) bool { return !d.progress[n.ID].ready() })
}

// complete reports whether the plan is ready and nothing else is left.
func (d *decider) complete() bool {
	return d.allReady() && !d.inventory.has(func(e Entry) bool { return e.NeedsRedo || d.leaving(e) })
}

// failures names the nodes that failed in the given phase, with the first one's message.
func (d *decider) failures(phase v1alpha1.Phase) string {
	var names []string
	failed := slices.DeleteFunc(slices.Clone(d.in.Revision.Plan.Nodes), func(n Node) bool { return d.progress[n.ID].Failure != phase })
	if len(failed) == 0 {
		return ""
	}
	for _, n := range failed {
		names = append(names, n.name())
	}
	verb := " failed"
	if phase == v1alpha1.PhaseTimedOut {
		verb = " timed out"
	}
	// The message of a node that has not erred tells only what it waits for.
	var cause string
	if first := failed[0].ID; !d.progress[first].Erred() {
		cause = d.in.RootCauses[first].Summary
	}
	return phrase.Clause(phrase.List(names)+verb, sentence("; ", cause, d.message(failed[0])))
}

// unfinished says what the deadline found undone, when no node was in flight to blame.
func (d *decider) unfinished() (message string, sure bool) {
	sure = true
	for _, e := range d.inventory.Entries() {
		if e.Removing {
			sure = d.confirmed(e) && sure
			message = cmp.Or(message, phrase.Clause(e.name()+" was not removed in time", d.removal(e).Message))
		}
	}
	if i := slices.IndexFunc(d.in.Revision.Plan.Nodes, func(n Node) bool { return d.runByOthers(n) != "" }); message == "" && i >= 0 {
		n := d.in.Revision.Plan.Nodes[i]
		message = phrase.Clause(n.name()+" was not taken over in time", d.runByOthers(n))
	}
	if message == "" && d.in.Blocker != nil {
		message = d.in.Blocker.Message
	}
	if message == "" && d.full() {
		message = "the deadline passed while " + d.waitingForSlot()
	}
	return cmp.Or(message, "the deadline passed before every step was taken"), sure
}

// atFault reports whether a failure was the revision's own. A release that Flux never worked on proves nothing,
// and neither does time spent waiting for a precondition, or for a metric.
func (d *decider) atFault() bool {
	if d.out.State.Phase == v1alpha1.PhaseTimedOut && d.unmet() != "" {
		return false
	}
	return slices.ContainsFunc(d.in.Revision.Plan.Nodes, func(n Node) bool {
		o, failure := d.observation(d.inventory[n.ID]), d.progress[n.ID].Failure
		// A rollback must not end at a check, with what it undoes still running behind that.
		telling := o.Exists() && !o.NotStarted && !o.Inconclusive && o.Status != Suspended || n.isCheck() && d.in.Revision.Undoing
		return failure == v1alpha1.PhaseFailed || failure == v1alpha1.PhaseTimedOut && telling
	})
}
