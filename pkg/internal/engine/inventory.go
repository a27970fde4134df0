package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Action is a write that a driver carries out. Each can be repeated safely.
type Action string

const (
	// Apply makes the live thing equal to the node.
	Apply Action = "apply"
	// Retry asks for another attempt at an unchanged node that did not succeed.
	Retry Action = "retry"
	// Redo asks a node that did succeed to put back whatever it has lost.
	Redo Action = "redo"
	// Remove deletes the live thing.
	Remove Action = "remove"
)

// Receipt is a driver's proof that it accepted a write. Only that driver reads it.
type Receipt string

// Entry is a node that may exist outside. Its JSON form is stored.
type Entry struct {
	Node
	// Revision is the last one that released or retried the node.
	Revision int `json:"revision"`
	// Since is the first of the unbroken run of revisions that want the node as
	// it is. It is zero if the present one does not.
	Since int `json:"since,omitempty"`
	// ReadyIn is a revision that was ready with this source. It tells which ones were read last.
	ReadyIn int `json:"readyIn,omitempty"`
	// Pending is the write that the driver has yet to accept.
	Pending Action `json:"due,omitempty"`
	// Receipt is that of the last accepted write.
	Receipt Receipt `json:"receipt,omitempty"`
	// Read stands for what each producer of its values had made when the node was last released.
	Read map[ID]string `json:"read,omitempty"`
	// Outcome is how the last run of a check has ended. It outlasts whatever ran.
	Outcome *Condition `json:"outcome,omitempty"`
	// Skipped is set if Outcome is of no run. It holds only for a rollback.
	Skipped bool `json:"skipped,omitempty"`
	// Refusal says why the pending write was not accepted.
	Refusal *Refusal `json:"refusal,omitempty"`
	// Removing stays set from the decision to remove until the node is seen gone.
	Removing bool `json:"removing,omitempty"`
	// UnknownSpec is set for a live thing with a spec that the inventory does not
	// have, as after a restored backup. It is left as it is until it is released or removed.
	UnknownSpec bool `json:"found,omitempty"`
	// NeedsRedo is set while a removal may take away something that this node holds.
	NeedsRedo bool `json:"exposed,omitempty"`
	// UnverifiedSince is the time of a release's first write since it was last seen ready. It is zero if there is none.
	UnverifiedSince time.Time `json:"unproven,omitzero"`
	Shortfall       Shortfall `json:"shortfall,omitzero"`
	// Orphan is set for an object that a teardown only unmarks, so that Flux goes on with it.
	Orphan bool `json:"orphan,omitempty"`
}

// Refusal is the condition of a write that was not accepted.
type Refusal = Condition

// Accepted returns the entry as it stands once its pending write was accepted.
func (e Entry) Accepted(receipt Receipt) Entry {
	e.Pending = ""
	e.Receipt = receipt
	e.Refusal = nil
	return e
}

// Refused returns the entry as it stands once its pending write has failed.
func (e Entry) Refused(refusal Refusal) Entry {
	e.Refusal = &refusal
	return e
}

// Inventory holds every node of an environment that may exist outside.
type Inventory map[ID]Entry

// Retaining returns the inventory with plan's deletion policies. They hold
// from the request on, even if its revision is superseded before its first reconcile.
func (inv Inventory) Retaining(plan Plan) Inventory {
	next := maps.Clone(inv)
	for id, e := range inv {
		if !e.Removing {
			e.Retain = plan.hasRetainPolicy(e)
			next[id] = e
		}
	}
	return next
}

// Adopting returns the inventory of a namespace that others have written to since. What
// it remembers may be out of date, so nothing is put back from it: only a revision writes.
func (inv Inventory) Adopting(observed Observations) Inventory {
	next := Inventory{}
	for id, e := range inv {
		o := observed[id]
		if o.Presence == Absent {
			continue
		}
		if e.Removing || o.Digest != e.Digest {
			e.UnknownSpec = true
			e.Removing = false
			e.Pending = ""
			e.Refusal = nil
		}
		next[id] = e
	}
	return next
}

// Retrying returns the inventory with another attempt due for each matching entry that has no write due.
func (inv Inventory) Retrying(match func(Entry) bool) Inventory {
	next := maps.Clone(inv)
	for _, e := range inv.where(func(e Entry) bool { return e.Pending == "" && !e.Removing && match(e) }) {
		e.Pending = Retry
		next[e.ID] = e
	}
	return next
}

// Of returns the entries of one kind.
func (inv Inventory) Of(kind nodekind.Kind) Inventory {
	some := maps.Clone(inv)
	maps.DeleteFunc(some, func(_ ID, e Entry) bool { return e.Kind != kind })
	return some
}

// Entries lists the inventory in order of stage, then of ID.
func (inv Inventory) Entries() []Entry { return inv.where(everything) }

// Nodes lists those of the entries, in no order.
func (inv Inventory) Nodes() []Node {
	nodes := make([]Node, 0, len(inv))
	for _, e := range inv {
		nodes = append(nodes, e.Node)
	}
	return nodes
}

func everything(Entry) bool { return true }

// where lists the matching entries, in the order of Entries.
func (inv Inventory) where(match func(Entry) bool) []Entry {
	var entries []Entry
	for _, e := range inv {
		if match(e) {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.ID, b.ID)) })
	return entries
}

func (inv Inventory) has(match func(Entry) bool) bool {
	for _, e := range inv {
		if match(e) {
			return true
		}
	}
	return false
}
