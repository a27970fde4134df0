package service_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// succeed makes dev's newest request Ready, and then prunes to the given number of revisions.
func (f fixture) succeed(keep int) {
	f.Helper()
	f.activate("dev")
	var e store.Environment
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) (err error) {
		e, err = tx.Environment(f.Context(), "default", "dev")
		f.must(err)
		return tx.SetState(f.Context(), e, e.Requested, engine.State{Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()})
	}))
	_, err := f.store.PruneRevisions(f.Context(), e, store.Keep{Newest: keep}, 100)
	f.must(err)
}

func TestAPrunedRevisionIsRefusedAsSuch(t *testing.T) {
	f := setUp(t)
	for i := 1; i <= 3; i++ {
		f.apply(shop(v1)+env("dev", fmt.Sprintf("parameters: {a: %d}", i)), fmt.Sprintf("dev:%d+", i))
		f.succeed(1)
	}
	_, err := f.Status(t.Context(), service.StatusRequest{Tenant: "default", Name: "dev", Revision: 1})
	f.fails(err, service.ErrPruned, "revision 1 of dev has been pruned")
	_, err = f.Rollback(t.Context(), "default", "dev", v1alpha1.RollbackRequest{To: 1})
	f.fails(err, service.ErrPruned, "revision 1 of dev has been pruned")
	if s := f.status(0); s.Suspension != nil || s.Rollback != nil {
		t.Errorf("a refused rollback leaves %+v", s)
	}
}

func TestARollbackOutlastsAnyNumberOfRetries(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.succeed(1)
	f.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	for range 3 {
		f.succeed(1)
		_, err := f.Retry(t.Context(), "default", "dev", service.RetryRequest{})
		f.must(err)
	}
	f.succeed(1)
	_, err := f.Rollback(t.Context(), "default", "dev", v1alpha1.RollbackRequest{})
	f.must(err)
	history, err := f.History(t.Context(), "default", "dev", v1alpha1.HistoryOptions{})
	if err != nil || len(history.Items) != 3 || history.Items[0].Restores != 1 {
		t.Errorf("got %+v, %v", history, err)
	}
}

func TestASupersededRevisionIsNotJudgedAgainstTheWrongPrecursor(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.succeed(2)
	f.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	// Compared with 1, which stays, this would change nothing, and so would pass for kept.
	f.apply(env("dev", ""), "dev:3+")
	f.apply(env("dev", "parameters: {a: 1}"), "dev:4+")
	f.succeed(2)
	s := f.status(3)
	f.contains(s.Message, "superseded by revision 4", "pruned")
	if s.Phase != v1alpha1.PhaseSuperseded {
		t.Errorf("got %+v", s)
	}
}
