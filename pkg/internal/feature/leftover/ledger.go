// Package leftover keeps track of what would outlast an environment. It is pure.
package leftover

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Ledger remembers what the inventory cannot tell: which data came to be, and which was left. Its JSON form is stored.
type Ledger struct {
	Data []DataStore `json:"data,omitempty"`
	// Retaining names the delivered components that a removal would leave in place.
	Retaining []string `json:"retaining,omitempty"`
	// ReadSecrets is set once stored secrets have been read. An earlier environment of the name may have set them.
	ReadSecrets bool `json:"readSecrets,omitempty"`
}

// DataStore is a thing that holds data, and was seen to exist.
type DataStore struct {
	engine.DataStore
	Component string `json:"component,omitempty"`
	// Node is the one that has it, and is empty once it has been left behind.
	Node engine.ID `json:"node,omitempty"`
	// Retain is that node's.
	Retain bool `json:"retain,omitempty"`
}

// After returns the ledger as a decision leaves it. Only a node that is seen ready
// shows which data there is: one that is refused or rolled back makes and drops nothing.
func (l Ledger) After(inventory engine.Inventory, observed engine.Observations) Ledger {
	ready := func(e engine.Entry) bool {
		o := observed[e.ID]
		return e.Pending == "" && !e.Removing && o.Receipt == e.Receipt && o.Digest == e.Digest && o.Status == engine.Ready
	}
	next := Ledger{ReadSecrets: l.ReadSecrets}
	for _, e := range inventory.Entries() {
		next.ReadSecrets = next.ReadSecrets || ready(e) && render.Reads(e.Node) != nil
		if e.Retain && e.Component != "" {
			next.Retaining = append(next.Retaining, e.Component)
		}
		for _, d := range e.Data {
			if ready(e) {
				next.Data = append(next.Data, DataStore{d, e.Component, e.ID, e.Retain})
			}
		}
	}
	for _, d := range l.Data {
		switch e, there := inventory[d.Node]; {
		case slices.ContainsFunc(next.Data, func(now DataStore) bool { return now.Name == d.Name }):
		case there && !ready(e):
			d.Retain = e.Retain
			next.Data = append(next.Data, d)
		case d.Stays, d.Retain && !there:
			d.Node = ""
			d.Stays = true
			d.Retain = false
			next.Data = append(next.Data, d)
		}
	}
	slices.SortFunc(next.Data, func(a, b DataStore) int { return cmp.Compare(a.Name, b.Name) })
	slices.Sort(next.Retaining)
	next.Retaining = slices.Compact(next.Retaining)
	return next
}

// Losses is [engine.Plan.Losses], except that data is said to stay only if the policy that says so has taken effect.
func (l Ledger) Losses(plan engine.Plan, inventory engine.Inventory, protection engine.Protection) engine.Losses {
	inventory = maps.Clone(inventory)
	for _, known := range l.Data {
		e := inventory[known.Node]
		if i := slices.Index(e.Data, engine.DataStore{Name: known.Name, Stays: true}); i >= 0 && !known.Stays {
			e.Data = slices.Clone(e.Data)
			e.Data[i] = known.DataStore
			inventory[e.ID] = e
		}
	}
	return plan.Losses(inventory, protection)
}
