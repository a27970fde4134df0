package store_test

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// site is a database, and its witness.
type site struct {
	t      *testing.T
	config store.Config

	mu         sync.Mutex
	checkpoint time.Time
	version    int
	failure    error
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t}
	s.config.URL, s.config.Schema = storetest.Database(t)
	return s
}

func (s *site) Read(context.Context, string) (time.Time, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return time.Time{}, "", s.failure
	}
	return s.checkpoint, strconv.Itoa(s.version), nil
}

func (s *site) Write(_ context.Context, _ string, checkpoint time.Time, version string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if version != strconv.Itoa(s.version) {
		return store.ErrWitnessChanged
	}
	s.checkpoint = checkpoint
	s.version++
	return nil
}

func (s *site) fail(failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = failure
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Error(err)
	}
}

// start returns the store of a server that has just started.
func (s *site) start() *store.Store {
	st, err := store.New(s.config, slog.New(slog.DiscardHandler))
	s.must(err)
	s.t.Cleanup(st.Close)
	st.UseWitness(s)
	s.must(st.Prepare(s.t.Context()))
	return st
}

func (s *site) change(st *store.Store, tenant string) {
	s.must(st.EditTenant(s.t.Context(), tenant, func(tx *store.Tx) error { return tx.Record(s.t.Context(), store.Event{}) }))
}

func (s *site) confirm(st *store.Store) {
	s.must(st.Edit(s.t.Context(), func(tx *store.Tx) error { return tx.ConfirmRestore(s.t.Context(), "admin", "") }))
}

func (s *site) holds(want bool, stores ...*store.Store) {
	s.t.Helper()
	for i, st := range stores {
		var got store.Restore
		s.must(st.View(s.t.Context(), func(tx *store.Tx) (err error) {
			got, err = tx.Restore(s.t.Context())
			return err
		}))
		if got.Unconfirmed != want {
			s.t.Fatalf("server %d has %+v, want Unconfirmed to be %v", i, got, want)
		}
	}
}

// watch runs the background work until a condition holds.
func (s *site) watch(st *store.Store, until func() bool) {
	defer wake.Start(s.t.Context(), st.WatchForRestores)()
	s.must(wait.PollUntilContextTimeout(s.t.Context(), 10*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return until(), nil }))
}

func TestOrdinaryLifeIsNoRestore(t *testing.T) {
	s := newSite(t)
	first, second := s.start(), s.start()
	var edits sync.WaitGroup
	for i := range 40 {
		edits.Go(func() { s.change([]*store.Store{first, second}[i%2], strconv.Itoa(i%5)) })
	}
	edits.Wait()
	storetest.Exec(t, s.config, `VACUUM (FULL, FREEZE) lineage, checkpoints`)
	s.holds(false, first, second, s.start())

	// The cluster may be restored, or replaced, too.
	old := s.checkpoint
	s.change(first, "a")
	for _, s.checkpoint = range []time.Time{old, {}} {
		s.holds(false, s.start())
	}
}

func TestAWitnessThatIsFarBehindIsNoRestore(t *testing.T) {
	s := newSite(t)
	s.change(s.start(), "a")
	storetest.Exec(t, s.config, `INSERT INTO checkpoints SELECT now() + n * interval '1 ms' FROM generate_series(1, 2000) n`)
	s.fail(errors.New("away"))
	s.change(s.start(), "a")
	if left := storetest.Exec(t, s.config, `SELECT '' FROM checkpoints`); len(left) > 1100 {
		t.Errorf("%d checkpoints are left", len(left))
	}
	s.fail(nil)
	s.holds(false, s.start())
}

func TestADumpShowsWithoutAWitness(t *testing.T) {
	s := newSite(t)
	s.fail(store.ErrWitnessRefused)
	running := s.start()
	backup := storetest.TakeBackup(t, s.config)
	for range 2 {
		backup.Load()
		s.holds(true, running, s.start())
		s.confirm(running)
		s.holds(false, running, s.start())
	}
}

func TestASnapshotShowsUntilItIsConfirmed(t *testing.T) {
	s := newSite(t)
	running := s.start()
	backup := storetest.TakeBackup(t, s.config)
	s.change(running, "a")
	frozen := s.start()
	s.change(running, "a")

	backup.Rewind()
	restarted := s.start()
	s.holds(true, running, frozen, restarted)
	witnessed := s.checkpoint
	s.change(restarted, "a")
	s.holds(true, running, frozen, restarted, s.start())
	if !s.checkpoint.Equal(witnessed) {
		t.Error("an unconfirmed copy has written to the witness")
	}
	s.confirm(restarted)
	s.holds(false, running, frozen, restarted, s.start())

	backup.Rewind()
	s.holds(true, restarted, s.start())
}

func TestAWitnessThatIsAwayDelaysTheNoticeAndNothingElse(t *testing.T) {
	s := newSite(t)
	running := s.start()
	backup := storetest.TakeBackup(t, s.config)
	s.change(running, "a")
	backup.Rewind()

	s.fail(errors.New("away"))
	blind := s.start()
	for range 3 {
		s.change(blind, "a")
	}
	s.holds(false, blind)
	s.holds(true, running)
	if !blind.Unverified() || blind.WitnessFault() == nil {
		t.Error("the server takes itself for verified")
	}
	s.fail(nil)
	s.watch(blind, func() bool { return blind.LastRestore().Unconfirmed && !blind.Unverified() })
}

func TestTheWitnessCatchesUp(t *testing.T) {
	s := newSite(t)
	s.fail(store.ErrWitnessRefused)
	st := s.start()
	backup := storetest.TakeBackup(t, s.config)
	s.change(st, "a")
	if st.Unverified() {
		t.Error("a missing permission holds the server up")
	}
	s.fail(nil)
	s.watch(st, func() bool { return st.WitnessFault() == nil })
	backup.Rewind()
	s.holds(true, s.start())
}

func TestTheEndOfAnAccessReachesAWitnessThatHasJustFailed(t *testing.T) {
	s := newSite(t)
	s.fail(context.DeadlineExceeded)
	st := s.start()
	backup := storetest.TakeBackup(t, s.config)
	s.fail(nil)
	s.must(st.WriteAttested(t.Context(), func(tx *store.Tx) error { return tx.DeleteBrowser(t.Context(), []byte("id")) }))
	backup.Rewind()
	s.holds(true, s.start())
}
