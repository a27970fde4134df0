package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// updateProgress notes of each delivered node whether it is ready, still under way, or has failed.
func (d *decider) updateProgress() {
	for _, n := range d.in.Revision.Plan.Nodes {
		e, ok := d.delivered(n)
		if !ok {
			d.resetProgress(n.ID)
			continue
		}
		c := d.condition(e)
		progress := d.advance(d.progress[n.ID], c)
		if failure := d.failure(e, progress, c.Status); failure != "" && d.confirmed(e) {
			progress.Failure = failure
			progress.Lasted = d.in.RootCauses[n.ID].Lasting && c.Status != Stalled && c.Status != Failing
		}
		if c.Status == Ready {
			e.UnverifiedSince = time.Time{}
			d.inventory[e.ID] = e
		}
		d.progress[n.ID] = progress
	}
}

// condition is the observed one, but for nodes that can hold nothing up:
// a waived precondition, a source that is not needed, and a tracker whose reference has its pin.
func (d *decider) condition(e Entry) Condition {
	if e.Outcome != nil {
		return *e.Outcome
	}
	if d.waived(e.Node) || d.needless(e) || e.Tracker() && !e.Unpinned && d.observation(e).Presence == Intact {
		return Condition{Status: Ready}
	}
	return d.withValues(e, d.observedCondition(e))
}

// observedCondition folds a refused write and a missing or altered object into the driver's status.
func (d *decider) observedCondition(e Entry) Condition {
	if e.Refusal != nil {
		return *e.Refusal
	}
	switch o := d.observation(e); {
	case o.Presence == Unseen:
		return o.condition(Working)
	case o.Presence == Absent:
		return Condition{Unready, fmt.Sprintf("%s is missing, and will be put back", e.ID), o.Problem}
	case o.Presence == Terminating:
		return o.condition(Unready)
	case o.Status != Suspended && (o.Presence == Edited || o.Digest != e.Digest):
		return Condition{
			Status: Unready, Message: cmp.Or(o.Drift, fmt.Sprintf("%s was changed by someone else, and will be put back", e.ID)),
		}
	case o.Status == Ready:
		return d.verify(e, o)
	default:
		return o.condition(o.Status)
	}
}

// advance returns a node's progress once it has been seen in condition c.
func (d *decider) advance(progress Progress, c Condition) Progress {
	switch c.Status {
	case Ready:
		progress = Progress{StartedAt: progress.StartedAt, ReadyAt: cmp.Or(progress.ReadyAt, d.in.Now), WasReady: true, Wait: progress.Wait}
	case Working:
		// Between two attempts, the last result says more than "in progress".
		if c.Message == "" || progress.ready() || !progress.FailingSince.IsZero() || progress.Erred() {
			return progress
		}
	case Failing:
		progress.ReadyAt = time.Time{}
		progress.FailingSince = cmp.Or(progress.FailingSince, d.in.Now)
	default:
		progress.ReadyAt = time.Time{}
		progress.FailingSince = time.Time{}
	}
	progress.Message = c.Message
	progress.Problem = c.Problem
	return progress
}

// failure returns the phase in which a node newly fails, if it does.
func (d *decider) failure(e Entry, progress Progress, status Status) v1alpha1.Phase {
	if progress.ready() || progress.Failure != "" {
		return ""
	}
	// An earlier revision's failure is not this one's: the node gets its retry first.
	if e.Revision == d.in.Revision.Number {
		if status == Stalled || status == Failing && d.reached(progress.FailingSince.Add(FailureGrace)) {
			return v1alpha1.PhaseFailed
		}
	}
	// Deadlines limit the way to Ready, not the repairs that come after it.
	if !d.out.State.ReadyAt.IsZero() {
		return ""
	}
	if d.in.RootCauses[e.ID].Lasting {
		return v1alpha1.PhaseFailed
	}
	if d.reached(d.in.Revision.Deadline) || d.overdue(e.Node, progress) {
		return v1alpha1.PhaseTimedOut
	}
	return ""
}

// overdue reports whether n has used up its own timeout, and otherwise asks to be woken then.
func (d *decider) overdue(n Node, progress Progress) bool {
	running := n.Timeout > 0 && !progress.StartedAt.IsZero() && !progress.WasReady
	return running && d.reached(progress.StartedAt.Add(n.Timeout+progress.Wait.excused()))
}

// confirmed reports whether e was observed fresh, and otherwise asks for that.
func (d *decider) confirmed(e Entry) bool {
	fresh := d.observation(e).Fresh
	if !fresh && !slices.Contains(d.out.Recheck, e.ID) {
		d.out.Recheck = append(d.out.Recheck, e.ID)
	}
	return fresh
}

// waived reports whether n is a precondition that this revision does not wait for: a rollback must always be possible.
func (d *decider) waived(n Node) bool { return n.Kind.Traits().Precondition && d.in.Revision.Rollback }
