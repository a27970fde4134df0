package engine

import "fmt"

// Slots cap the releases that a tenant has in flight, each of which holds one of Flux's workers.
type Slots struct {
	// Limit is zero for no cap.
	Limit int
	// Taken counts those of the tenant's other environments.
	Taken int
}

// inFlight reports whether Flux works on e, or is about to. A verdict on the revision does not stop that.
func (p *pass) inFlight(e Entry) bool {
	if !e.released() || e.Removing || e.Found || p.nodes[e.ID].ready() {
		return false
	}
	o := p.seen(e)
	switch {
	case e.Refusal != nil:
		o.Verdict = e.Refusal.Verdict
	case o.Presence == Unseen:
		return true
	case !o.exists():
		return false
	}
	return o.Verdict == Working || o.Verdict == Unready
}

// full reports whether the tenant has no slot left.
func (p *pass) full() bool {
	slots := p.in.Slots
	if slots.Limit == 0 {
		return false
	}
	// What hangs from an earlier revision may be waiting for this one's fix, so it earns one slot more.
	spare := 0
	for _, e := range p.inv {
		if p.inFlight(e) {
			slots.Taken++
			if e.Revision != p.in.Revision.Number {
				spare = 1
			}
		}
	}
	return slots.Taken >= slots.Limit+spare
}

// mayStart reports whether n can have an attempt now, and otherwise queues it. A correction keeps its slot.
func (p *pass) mayStart(n Node) bool {
	if !n.released() || p.inFlight(p.inv[n.ID]) || !p.full() {
		return true
	}
	p.queued[n.ID] = true
	return false
}

func (p *pass) waitingForSlot() string {
	return fmt.Sprintf("waiting for another release of this tenant to finish: the Cluster's maxInFlightPerTenant is %d", p.in.Slots.Limit)
}
