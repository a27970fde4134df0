package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const (
	// witnessLimit bounds each call to the witness, which may hang.
	witnessLimit = 10 * time.Second
	// witnessWait is how long a change waits for the witness, unless it ends somebody's access.
	witnessWait = 3 * time.Second
	attestEvery = 2 * time.Second
	// keptCheckpoints is how many changes may follow a restore while the witness is away, before it no longer shows.
	keptCheckpoints = 1000
)

// The errors of a [Witness] that are told apart.
var (
	// ErrWitnessChanged is returned when another has written since the version was read.
	ErrWitnessChanged = errors.New("the witness has changed meanwhile")
	// ErrWitnessRefused is for a refusal that waiting does not cure, as for a missing permission.
	ErrWitnessRefused = errors.New("the witness refuses")
)

// Witness keeps an installation's newest checkpoint outside its database, where no restore takes it back.
type Witness interface {
	// Read gives zeros if nothing was written yet.
	Read(ctx context.Context, installation string) (checkpoint time.Time, version string, err error)
	// Write replaces the version that Read gave.
	Write(ctx context.Context, installation string, checkpoint time.Time, version string) error
}

// memory is what this server knows of the database's past. It is a witness too, for as long as the server runs.
type memory struct {
	sync.Mutex
	// stored is the newest checkpoint that was seen in the database, and witnessed the last that the witness gave.
	stored, witnessed time.Time
	// settled is set once a change that got no checkpoint has been made up for. A server that was killed may leave one.
	settled bool
	// answered is set once the witness has answered or refused, and witnessErr is that of the last exchange with it.
	answered   bool
	witnessErr error
	restore    Restore
}

func (m *memory) with(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

// known must be read before a transaction begins, or its snapshot could lack a checkpoint that was not lost.
func (m *memory) known() (checkpoints []time.Time) {
	m.with(func() { checkpoints = []time.Time{m.stored, m.witnessed} })
	return checkpoints
}

// UseWitness comes before [Store.Prepare]. Without one, a snapshot that is restored while no server runs goes unnoticed.
func (s *Store) UseWitness(w Witness) { s.witness = w }

// Unverified reports whether the witness has been away ever since the start, so that a restore could not have shown.
func (s *Store) Unverified() (unverified bool) {
	s.memory.with(func() { unverified = s.witness != nil && !s.memory.answered })
	return unverified
}

// WitnessFault says why the last exchange with the witness failed, if it did.
func (s *Store) WitnessFault() (witnessErr error) {
	s.memory.with(func() { witnessErr = s.memory.witnessErr })
	return witnessErr
}

// LastRestore is [Tx.Restore] as of the last few seconds, without asking the database.
func (s *Store) LastRestore() (r Restore) {
	s.memory.with(func() { r = s.memory.restore })
	return r
}

// WatchForRestores compares the database with the witness until ctx ends, and keeps that up to date.
func (s *Store) WatchForRestores(ctx context.Context) {
	reconnected := wake.NewSignal()
	defer s.Subscribe(func(c Change) {
		if c == (Change{}) {
			reconnected.Send()
		}
	})()
	var logged Restore
	failing := false
	for ok := true; ok; ok = reconnected.Wait(ctx, attestEvery) {
		s.attest(ctx, ifMissed)
		if r := s.LastRestore(); r.Unconfirmed && r != logged {
			logged = r
			s.hub.log.Error("the database is a restored backup; run: stackbridge restore confirm", "evidence", r.Evidence)
		}
		witnessErr := s.WitnessFault()
		if witnessErr != nil && !failing && ctx.Err() == nil {
			s.hub.log.Warn("a restored snapshot could go unnoticed", "error", witnessErr)
		}
		failing = witnessErr != nil
	}
}

// WriteAttested is a [Store.Write] that a restore cannot take back unnoticed. A witness that fails does not fail it.
func (s *Store) WriteAttested(ctx context.Context, f func(*Tx) error) error {
	return s.attested(ctx, f, func(f func(*Tx) error) error { return s.Write(ctx, f) })
}

// attested has transact run f, and follows a change with a checkpoint before anybody is told that it is stored.
func (s *Store) attested(ctx context.Context, f func(*Tx) error, transact func(func(*Tx) error) error) error {
	var done *Tx
	err := transact(func(t *Tx) error {
		done = t
		if err := t.notice(ctx); err != nil {
			return err
		}
		return f(t)
	})
	if err != nil || !done.changed {
		return err
	}
	// WatchForRestores catches up with a witness that is slow or fails. Only the end of an access is worth the wait.
	timeout := witnessWait
	if done.endsAccess {
		timeout = 2 * witnessLimit
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	if done.endsAccess || s.WitnessFault() == nil {
		s.attest(ctx, always)
	} else {
		_, _, _ = s.checkpoint(ctx, always) // The next one makes up for a failure.
	}
	return nil
}

// checkpointPolicy says when to add a checkpoint: always, or only if an earlier change may have got none.
type checkpointPolicy int

const (
	ifMissed checkpointPolicy = iota
	always
)

// attest calls checkpoint, and brings the witness up to date.
func (s *Store) attest(ctx context.Context, policy checkpointPolicy) {
	if s.witness == nil {
		_, _, _ = s.checkpoint(ctx, policy)
		return
	}
	for ; ctx.Err() == nil; policy = ifMissed {
		witnessed, version, witnessErr := s.readWitness(ctx)
		newest, restore, err := s.checkpoint(ctx, policy)
		// A copy that nobody has confirmed may be a trial beside the original, whose witness this is.
		if witnessErr == nil && err == nil && !restore.Unconfirmed && newest.After(witnessed) {
			writing, cancel := context.WithTimeout(ctx, witnessLimit)
			witnessErr = s.witness.Write(writing, s.installation, newest, version)
			cancel()
		}
		if !errors.Is(witnessErr, ErrWitnessChanged) {
			s.memory.with(func() { s.memory.witnessErr = witnessErr })
			return
		}
	}
}

func (s *Store) readWitness(ctx context.Context) (checkpoint time.Time, version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, witnessLimit)
	defer cancel()
	checkpoint, version, err = s.witness.Read(ctx, s.installation)
	s.memory.with(func() {
		s.memory.answered = s.memory.answered || err == nil || errors.Is(err, ErrWitnessRefused)
		if checkpoint.After(s.memory.witnessed) {
			s.memory.witnessed = checkpoint
		}
	})
	return checkpoint, version, err
}

// checkpoint stores a restore that shows, adds a checkpoint if one is due, and returns the newest.
func (s *Store) checkpoint(ctx context.Context, policy checkpointPolicy) (newest time.Time, restore Restore, err error) {
	ctx, cancel := context.WithTimeout(ctx, witnessLimit)
	defer cancel()
	due := policy == always
	s.memory.with(func() {
		due = due || !s.memory.settled
		s.memory.settled = true
	})
	err = s.Write(ctx, func(t *Tx) (err error) {
		if err := t.notice(ctx); err != nil {
			return err
		}
		if restore, err = t.Restore(ctx); err != nil {
			return err
		}
		if due {
			if err := t.exec(ctx, addCheckpoint, keptCheckpoints); err != nil {
				return err
			}
		}
		newest, err = one(ctx, t, pgx.RowTo[time.Time], `SELECT max(at) FROM checkpoints`)
		return err
	})
	s.memory.with(func() {
		if err != nil {
			s.memory.settled = s.memory.settled && !due
			return
		}
		s.memory.restore = restore
		if newest.After(s.memory.stored) {
			s.memory.stored = newest
		}
	})
	return newest, restore, err
}

// addCheckpoint also prunes all but the newest $1. Checkpoints rise even where the clock does not.
const addCheckpoint = `
	WITH pruned AS (DELETE FROM checkpoints WHERE at IN (
		SELECT at FROM checkpoints WHERE at < (SELECT at FROM checkpoints ORDER BY at DESC OFFSET $1 LIMIT 1)
		FOR UPDATE SKIP LOCKED))
	INSERT INTO checkpoints
	SELECT greatest(clock_timestamp(), greatest(horizon, (SELECT max(at) FROM checkpoints)) + '1 microsecond')
	FROM lineage ON CONFLICT DO NOTHING`
