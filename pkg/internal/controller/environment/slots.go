package environment

import (
	"context"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// lockSlots counts the releases that the tenant's other environments have in flight, and keeps those from deciding meanwhile.
// The counts are stored with each decision, and only the lease's holder decides, so a lock in memory keeps them true.
func (r *reconcile) lockSlots(ctx context.Context) (outcome, error) {
	if r.MaxInFlight == 0 {
		return proceed, nil
	}
	r.unlock = r.lockTenant(r.Env.Tenant)
	taken, err := store.Read(ctx, r.Store, func(tx *store.Tx) (int, error) { return tx.InFlightBeside(ctx, r.Env) })
	r.slots = engine.Slots{Limit: r.MaxInFlight, Taken: taken}
	return proceed, err
}

func (r *reconcile) unlockSlots(context.Context) (outcome, error) {
	r.unlock()
	return proceed, nil
}

// wakeQueued wakes the environments whose turn it is, now that this one has given up a slot. The rescan makes up for a failure.
func (r *reconcile) wakeQueued(ctx context.Context) {
	if r.MaxInFlight == 0 {
		return
	}
	// Whoever saw the slot taken is stored as queued by the time that the lock is free.
	defer r.lockTenant(r.Env.Tenant)()
	queued, _ := store.Read(ctx, r.Store, func(tx *store.Tx) ([]string, error) {
		return tx.Queued(ctx, r.Env.Cluster, r.Env.Tenant, r.MaxInFlight)
	})
	for _, namespace := range queued {
		r.Wake(namespace)
	}
}

// lockTenant returns the function that unlocks, which can be called more than once.
func (rec *Reconciler) lockTenant(tenant string) func() {
	stored, _ := rec.tenantLocks.LoadOrStore(tenant, &sync.Mutex{})
	mu := stored.(*sync.Mutex)
	mu.Lock()
	return sync.OnceFunc(mu.Unlock)
}
