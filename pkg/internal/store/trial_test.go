package store_test

import (
	"context"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestATrialGivesWayAndStartsAgain(t *testing.T) {
	s := twoServers(t)
	ctx := t.Context()
	addVersion := func(tx *store.Tx) error {
		_, err := tx.AddStackVersion(ctx, "a", "shop", []byte(`{}`))
		return err
	}
	for i, wait := range []func() error{
		func() error { return s.first.EditTenant(ctx, "a", addVersion) },
		func() error { return s.other.Edit(ctx, addVersion) },
		// As a reconciler does, it waits only for a row.
		func() error { return s.other.Write(ctx, addVersion) },
	} {
		var versions []int
		var waited error
		through := make(chan struct{})
		must(t, s.first.Try(ctx, "a", func(ctx context.Context, tx *store.Tx) error {
			if len(versions) > 0 {
				select {
				case <-through:
				case <-ctx.Done():
				}
			}
			version, err := tx.AddStackVersion(ctx, "a", "shop", []byte(`{}`))
			versions = append(versions, version)
			if err != nil || len(versions) > 1 {
				return err
			}
			// The first attempt would never end by itself.
			go func() {
				waited = wait()
				close(through)
			}()
			<-ctx.Done()
			return ctx.Err()
		}))
		must(t, waited)
		// The last attempt has seen the other's version, and no attempt has left one.
		if first, last := versions[0], versions[len(versions)-1]; first != i+2 || last != i+3 {
			t.Errorf("waiter %d: the attempts have made the versions %v", i, versions)
		}
	}
}
