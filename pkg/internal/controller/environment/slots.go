package environment

import (
	"context"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// slots hands out a cluster's maxInFlightPerTenant. The counts are stored with each
// decision, and only the lease's holder decides, so a lock in memory keeps them true.
type slots struct {
	store *store.Store
	// limit is zero for no cap.
	limit int
	locks sync.Map
}

// during calls f with what e may use, while no other environment of its tenant decides.
func (s *slots) during(ctx context.Context, e store.Environment, f func(engine.Slots) error) error {
	if s.limit == 0 {
		return f(engine.Slots{})
	}
	defer s.lock(e.Tenant)()
	var taken int
	err := s.store.View(ctx, func(tx *store.Tx) (err error) {
		taken, err = tx.InFlightBeside(ctx, e)
		return err
	})
	if err != nil {
		return err
	}
	return f(engine.Slots{Limit: s.limit, Taken: taken})
}

// next lists the namespaces whose turn it is, now that e has given up a slot. A failure is made up for by the rescan.
func (s *slots) next(ctx context.Context, e store.Environment) (namespaces []string) {
	if s.limit == 0 {
		return nil
	}
	// Whoever saw the slot taken is in the queue by the time that the lock is free.
	defer s.lock(e.Tenant)()
	_ = s.store.View(ctx, func(tx *store.Tx) (err error) {
		namespaces, err = tx.Queued(ctx, e.Cluster, e.Tenant, s.limit)
		return err
	})
	return namespaces
}

func (s *slots) lock(tenant string) (unlock func()) {
	stored, _ := s.locks.LoadOrStore(tenant, &sync.Mutex{})
	mu := stored.(*sync.Mutex)
	mu.Lock()
	return mu.Unlock
}
