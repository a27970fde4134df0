package store_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

var quiet = slog.New(slog.DiscardHandler)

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
			s, err := store.Open(t.Context(), url, schema, quiet)
			if err == nil {
				ids[i] = s.Installation()
				s.Close()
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
	s, err := store.Open(t.Context(), url, `A "b"; `+schema, quiet)
	must(t, err)
	defer s.Close()
	must(t, s.View(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Cluster(t.Context(), v1alpha1.LocalCluster)
		return err
	}))
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url, schema := storetest.Database(t)
	s, err := store.Open(t.Context(), url, schema, quiet)
	must(t, err)
	s.Close()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `INSERT INTO `+schema+`.migrations (version_id, is_applied) VALUES (9999, true)`)
	must(t, err)

	if _, err := store.Open(t.Context(), url, schema, quiet); err == nil || !strings.Contains(err.Error(), "run a newer stackbridge") {
		t.Fatalf("got %v", err)
	}
}

func TestABadURLDoesNotShowItsPassword(t *testing.T) {
	_, err := store.Open(t.Context(), "postgres://user:hunter2%zz@127.0.0.1/db", "", quiet)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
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
