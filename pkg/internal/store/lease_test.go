package store_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestOneOfManyContendersGetsTheLease(t *testing.T) {
	s := storetest.Open(t)
	var holders atomic.Int32
	var contenders sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		contenders.Go(func() {
			if _, err := s.Acquire(t.Context(), "local", name, time.Hour); err == nil {
				holders.Add(1)
			} else if !errors.Is(err, store.ErrNotHolder) {
				t.Error(err)
			}
		})
	}
	contenders.Wait()
	if holders.Load() != 1 {
		t.Fatalf("%d hold the lease", holders.Load())
	}
}

func TestAFormerHolderCanRecordNothing(t *testing.T) {
	s := storetest.Open(t)
	old, err := s.Acquire(t.Context(), "local", "old", time.Hour)
	must(t, err)
	must(t, old.Report(t.Context(), store.Connectivity{Reachable: true}))
	held := !old.Lapsed()
	must(t, old.Renew(t.Context(), 0))
	if !held || !old.Lapsed() {
		t.Errorf("held before it was given up: %t; lapsed afterwards: %t", held, old.Lapsed())
	}
	successor, err := s.Acquire(t.Context(), "local", "new", time.Hour)
	must(t, err)

	for name, err := range map[string]error{
		"Do":     old.Do(t.Context(), func(*store.Tx) error { return errors.New("it ran") }),
		"Edit":   old.EditTenant(t.Context(), "", func(tx *store.Tx) error { return tx.DeleteCluster(t.Context(), "local") }),
		"Renew":  old.Renew(t.Context(), time.Hour),
		"Report": old.Report(t.Context(), store.Connectivity{Reachable: true}),
	} {
		if !errors.Is(err, store.ErrNotHolder) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	must(t, successor.Do(t.Context(), func(tx *store.Tx) error {
		cluster, err := tx.Cluster(t.Context(), "local")
		if cluster.Holder != "new" || cluster.Reachable {
			t.Errorf("a new holder starts with %+v", cluster)
		}
		return err
	}))
}

func TestAnOpenTransactionDoesNotHoldUpRenewal(t *testing.T) {
	lease, err := storetest.Open(t).Acquire(t.Context(), "local", "holder", time.Hour)
	must(t, err)
	must(t, lease.Do(t.Context(), func(*store.Tx) error { return lease.Renew(t.Context(), time.Hour) }))
}
