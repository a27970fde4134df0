package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Wait is the time that a node has spent behind an earlier attempt, which Flux ends first. Its JSON form is stored.
type Wait struct {
	// Since is set while the wait lasts, and Past is how long those before have lasted.
	Since time.Time     `json:"since,omitzero"`
	Past  time.Duration `json:"past,omitempty"`
	// Timeout is the earlier attempt's. One that outlasts it has lost its controller.
	Timeout time.Duration `json:"timeout,omitempty"`
}

func (w Wait) lasts() bool { return !w.Since.IsZero() }

// excused is the time that does not count against the node. While the wait lasts, that is the most that it can become.
func (w Wait) excused() time.Duration {
	if w.lasts() {
		return w.Timeout + FailureGrace
	}
	return min(w.Past, w.Timeout+FailureGrace)
}

// next brings w up to date. earlier is the timeout of the attempt that is in the way now, or zero.
func (w Wait) next(earlier time.Duration, now time.Time) Wait {
	switch {
	case earlier > 0:
		w.Since = cmp.Or(w.Since, now)
		w.Timeout = max(w.Timeout, earlier)
	case w.lasts():
		w.Past += now.Sub(w.Since).Truncate(time.Second)
		w.Since = time.Time{}
	}
	return w
}

func (w Wait) message() string {
	return fmt.Sprintf("waiting for Flux to end the attempt before this one, which has a timeout of %s; "+
		"the deadline allows for that", w.Timeout)
}

// extendDeadline moves the deadline by the longest chain of waits behind earlier attempts, and returns by how much.
func (d *decider) extendDeadline() (most time.Duration) {
	d.noteWaits()
	chain := map[ID]time.Duration{}
	for _, n := range d.in.Revision.Plan.Nodes {
		var before time.Duration
		for _, id := range n.After {
			before = max(before, chain[id])
		}
		chain[n.ID] = before + d.progress[n.ID].Wait.excused()
		most = max(most, chain[n.ID])
	}
	// What has left the plan is removed after all else.
	var removal time.Duration
	for id, progress := range d.progress {
		if _, planned := d.planned[id]; !planned {
			removal = max(removal, progress.Wait.excused())
		}
	}
	most += removal
	d.in.Revision.Deadline = d.in.Revision.Deadline.Add(most)
	return most
}

// noteWaits finds the nodes whose release or removal is behind an earlier attempt, and those whose is no longer.
func (d *decider) noteWaits() {
	for id, o := range d.in.Observed {
		progress := d.progress[id]
		_, delivered := d.delivered(d.planned[id])
		waits := delivered && !progress.ready() || d.inventory[id].Removing
		if !waits || d.out.State.Phase != v1alpha1.PhaseProgressing {
			o.PriorAttempt = 0
		}
		if next := progress.Wait.next(o.PriorAttempt, d.in.Now); next != progress.Wait {
			progress.Wait = next
			d.progress[id] = progress
		}
	}
}

// resetProgress forgets a node's progress, but for its wait.
func (d *decider) resetProgress(id ID) {
	if wait := d.progress[id].Wait; wait != (Wait{}) {
		d.progress[id] = Progress{Wait: wait}
	} else {
		delete(d.progress, id)
	}
}

// Behind lists the waits of the nodes that are behind an earlier attempt now.
func (s State) Behind() map[ID]Wait {
	waits := map[ID]Wait{}
	for id, progress := range s.Nodes {
		if progress.Wait.lasts() {
			waits[id] = progress.Wait
		}
	}
	return waits
}
