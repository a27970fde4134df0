package store

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	// idleInEdit bounds how long a frozen server's open transaction can hold up others' edits.
	idleInEdit = 10 * time.Second
	// editsAtOnce leaves most connections to the controller and to readers.
	editsAtOnce = 3
)

// Edits take advisory locks, always in this order. Their keys start with the channel,
// because several installations can share a database.
const (
	lockAll    = `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`
	lockTenant = `SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0)), pg_advisory_xact_lock(hashtextextended($1 || '/' || $2, 0))`
	lockClaims = `SELECT pg_advisory_xact_lock(hashtextextended($1 || ' claims', 0))`
)

// gates make a server's edits queue in memory, where they hold no connection that a lease needs.
type gates struct {
	all     *semaphore.Weighted
	tenants sync.Map
	// trials queue apart, so that no edit queues behind one.
	trials    sync.Map
	allTrials *semaphore.Weighted
}

// Edit runs f while no other edit does. If f fails, nothing is stored.
func (s *Store) Edit(ctx context.Context, f func(*Tx) error) error {
	return s.attested(ctx, f, func(f func(*Tx) error) error {
		return through(ctx, s.gates.all, editsAtOnce, func() error { return s.locked(ctx, v1alpha1.AllTenants, f) })
	})
}

// EditTenant is an [Store.Edit] that changes one tenant's rows alone, and so runs beside those of others.
// For no tenant, or [v1alpha1.AllTenants], it is a plain one.
func (s *Store) EditTenant(ctx context.Context, tenant string, f func(*Tx) error) error {
	if tenant == "" || tenant == v1alpha1.AllTenants {
		return s.Edit(ctx, f)
	}
	own, _ := s.gates.tenants.LoadOrStore(tenant, semaphore.NewWeighted(1))
	return s.attested(ctx, f, func(f func(*Tx) error) error {
		return through(ctx, own.(*semaphore.Weighted), 1, func() error {
			return through(ctx, s.gates.all, 1, func() error { return s.locked(ctx, tenant, f) })
		})
	})
}

func through(ctx context.Context, gate *semaphore.Weighted, weight int64, f func() error) error {
	if err := gate.Acquire(ctx, weight); err != nil {
		return err
	}
	defer gate.Release(weight)
	return f()
}

func (s *Store) locked(ctx context.Context, tenant string, f func(*Tx) error) error {
	return s.Write(ctx, func(t *Tx) error {
		if err := t.lock(ctx, tenant); err != nil {
			return err
		}
		return f(t)
	})
}

func (t *Tx) lock(ctx context.Context, tenant string) error {
	if tenant == v1alpha1.AllTenants {
		return t.exec(ctx, lockAll, t.channel)
	}
	return t.exec(ctx, lockTenant, t.channel, tenant)
}
