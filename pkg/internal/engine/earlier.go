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
		return w.Timeout + Grace
	}
	return min(w.Past, w.Timeout+Grace)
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
	return fmt.Sprintf("waiting for Flux to end the attempt before this one, which has a timeout of %s; the deadline allows for that", w.Timeout)
}

// postpone moves the deadline by the longest chain of waits, and returns by how much.
func (p *pass) postpone() (most time.Duration) {
	p.noteWaits()
	chain := map[ID]time.Duration{}
	for _, n := range p.in.Revision.Plan.Nodes {
		var before time.Duration
		for _, id := range n.After {
			before = max(before, chain[id])
		}
		if total := before + p.nodes[n.ID].Wait.excused(); total > 0 {
			chain[n.ID] = total
			most = max(most, total)
		}
	}
	// What has left the plan is removed after all else.
	var removal time.Duration
	for id, progress := range p.nodes {
		if _, planned := p.planned[id]; !planned {
			removal = max(removal, progress.Wait.excused())
		}
	}
	most += removal
	p.in.Revision.Deadline = p.in.Revision.Deadline.Add(most)
	return most
}

// noteWaits finds the nodes whose release or removal is behind an earlier attempt, and those whose is no longer.
func (p *pass) noteWaits() {
	for id, o := range p.in.Observed {
		progress := p.nodes[id]
		_, delivered := p.delivered(p.planned[id])
		waits := delivered && !progress.ready() || p.inv[id].Removing
		if !waits || p.out.State.Phase != v1alpha1.PhaseProgressing {
			o.Earlier = 0
		}
		if next := progress.Wait.next(o.Earlier, p.in.Now); next != progress.Wait {
			progress.Wait = next
			p.nodes[id] = progress
		}
	}
}

// restart forgets a node's progress, but for its wait.
func (p *pass) restart(id ID) {
	if wait := p.nodes[id].Wait; wait != (Wait{}) {
		p.nodes[id] = Progress{Wait: wait}
	} else {
		delete(p.nodes, id)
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
