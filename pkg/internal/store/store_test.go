package store_test

import (
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestServersThatStartTogetherShareOneInstallation(t *testing.T) {
	url, schema := storetest.Database(t)
	ids := make([]string, 6)
	var group errgroup.Group
	for i := range ids {
		group.Go(func() error {
			s, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
			if err == nil {
				ids[i] = s.Installation()
			}
			return err
		})
	}
	must(t, group.Wait())
	for _, id := range ids {
		if id == "" || id != ids[0] {
			t.Fatalf("installations differ: %q", ids)
		}
	}
}

func TestASchemaMayHaveAnyName(t *testing.T) {
	url, schema := storetest.Database(t)
	s, err := storetest.Prepare(t, store.Config{URL: url, Schema: `A "b"; ` + schema})
	must(t, err)
	must(t, s.View(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Cluster(t.Context(), v1alpha1.LocalCluster)
		return err
	}))
}

func TestTheLocalClusterIsTheOneImpliedOffline(t *testing.T) {
	must(t, storetest.Open(t).View(t.Context(), func(tx *store.Tx) error {
		local, err := tx.Cluster(t.Context(), v1alpha1.LocalCluster)
		if want := string(model.LocalCluster().JSON()); string(local.Document) != want {
			t.Errorf("stored %s\nwant   %s", local.Document, want)
		}
		return err
	}))
}

func TestAFailedEditStoresNothing(t *testing.T) {
	s, refusal := storetest.Open(t), errors.New("no")
	err := s.Edit(t.Context(), func(tx *store.Tx) error {
		must(t, tx.PutCluster(t.Context(), "other", []byte(`{}`)))
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Fatalf("got %v", err)
	}
	err = s.View(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Cluster(t.Context(), "other")
		return err
	})
	if !errors.Is(err, store.ErrNotFound) {
		t.Fatalf("got %v", err)
	}
}
