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
func (d *decider) inFlight(e Entry) bool {
	if !e.isRelease() || e.Removing || e.UnknownSpec || d.progress[e.ID].ready() {
		return false
	}
	o := d.observation(e)
	switch {
	case e.Refusal != nil:
		o.Status = e.Refusal.Status
	case o.Presence == Unseen:
		return true
	case !o.Exists():
		return false
	}
	return o.Status == Working || o.Status == Unready
}

// full reports whether the tenant has no slot left.
func (d *decider) full() bool {
	slots := d.in.Slots
	if slots.Limit == 0 {
		return false
	}
	// What hangs from an earlier revision may be waiting for this one's fix, so it earns one slot more.
	spare := 0
	for _, e := range d.inventory {
		if d.inFlight(e) {
			slots.Taken++
			if e.Revision != d.in.Revision.Number {
				spare = 1
			}
		}
	}
	return slots.Taken >= slots.Limit+spare
}

// mayStart reports whether n can have an attempt now, and otherwise queues it. A correction keeps its slot.
func (d *decider) mayStart(n Node) bool {
	if !n.isRelease() || d.inFlight(d.inventory[n.ID]) || !d.full() {
		return true
	}
	d.queued[n.ID] = true
	return false
}

func (d *decider) waitingForSlot() string {
	return fmt.Sprintf("waiting for another release of this tenant to finish: the Cluster's maxInFlightPerTenant is %d", d.in.Slots.Limit)
}
