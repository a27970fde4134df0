package leftover

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

var (
	// LedgerStatus is an environment's ledger.
	LedgerStatus = section.New[Ledger]("ledger")
	// RetainedStatus lists its removed components that still run.
	RetainedStatus = section.New[Retained]("retained")
)

// Retained lists removed components whose workloads were left running. Its JSON form is stored.
type Retained []retained

type retained struct {
	Component string `json:"component"`
	Identity  string `json:"identity"`
}

// Components names them.
func (r Retained) Components() (names []string) {
	for _, item := range r {
		names = append(names, item.Component)
	}
	return names
}

// After adds the components that are being left behind, and drops those that have been taken up again.
func (r Retained) After(inventory engine.Inventory) Retained {
	kept := slices.Clone(r)
	for _, e := range inventory.Entries() {
		item := retained{Component: e.Component, Identity: e.Identity}
		switch i := slices.Index(kept, item); {
		case i < 0 && e.Removing && e.Retain:
			kept = append(kept, item)
		case i >= 0 && !e.Removing && e.Pending == "" && e.Exclusive != "":
			// Only an exclusive name, such as a Helm release's, shows that it is the same thing.
			kept = slices.Delete(kept, i, i+1)
		}
	}
	return kept
}
