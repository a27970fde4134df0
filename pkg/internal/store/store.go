// Package store holds all SQL. Everything is read and written in a [Tx]:
// [Store.View] reads a snapshot, [Store.EditTenant] is for users' changes, one at a
// time in each tenant, and [Lease.Do] is for the one controller that holds a cluster.
package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// pingTimeout keeps a database that hangs from outlasting a readiness probe.
const pingTimeout = 2 * time.Second

var (
	// ErrNotFound is returned for a row that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrUnavailable wraps the errors of a database that is away.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrBusy is returned to the holder of a lease, in place of waiting for a long edit.
	ErrBusy = errors.New("an edit is under way")
)

// Store is one installation's schema.
type Store struct {
	pool   *pgxpool.Pool
	schema string
	hub    *hub
	gates  gates
	clock  func() time.Time
	// witness may be nil.
	witness Witness
	memory  memory

	prepared     atomic.Bool
	installation string
}

// New returns a store without connecting. It is unavailable until [Store.Prepare] has succeeded.
func New(c Config, log *slog.Logger) (*Store, error) {
	config, schema, err := c.parse()
	if err != nil {
		return nil, err
	}
	s := &Store{schema: schema, clock: time.Now, hub: &hub{log: log, close: func() {}}}
	s.gates.all = semaphore.NewWeighted(editsAtOnce)
	s.gates.allTrials = semaphore.NewWeighted(trialsAtOnce)
	// Every query needs a connection, so none can meet a schema that is not up to date.
	config.BeforeConnect = func(context.Context, *pgx.ConnConfig) error {
		if !s.prepared.Load() {
			return fmt.Errorf("%w: it has not been reached and migrated yet", ErrUnavailable)
		}
		return nil
	}
	s.pool, err = pgxpool.NewWithConfig(context.Background(), config)
	return s, err
}

// Prepare connects, and brings the schema up to date. It can be called again after [ErrUnavailable].
func (s *Store) Prepare(ctx context.Context) error {
	config := s.pool.Config().ConnConfig
	installation, err := migrate(ctx, config, s.schema)
	if err != nil {
		return classify(err)
	}
	s.installation = installation
	if s.witness != nil {
		// The first request must not come before what the witness knows. One that is away is asked again later.
		_, _, witnessErr := s.readWitness(ctx)
		s.memory.with(func() { s.memory.witnessErr = witnessErr })
	}
	s.hub.listen(config, "stackbridge_"+strings.ReplaceAll(installation, "-", ""))
	s.prepared.Store(true)
	return nil
}

// UseClock replaces the clock by which windows and holds are read. It is called before any transaction.
func (s *Store) UseClock(clock func() time.Time) { s.clock = clock }

// Close ends all connections.
func (s *Store) Close() {
	s.hub.close()
	s.pool.Close()
}

// Installation identifies this database. Only its own backups share the ID.
func (s *Store) Installation() string { return s.installation }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err := s.pool.Ping(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	}
	return classify(err)
}

// Opaque is a feature's value, which is stored as JSON without being looked into.
type Opaque any

// Tx is one transaction.
type Tx struct {
	tx      pgx.Tx
	channel string
	clock   func() time.Time
	// known are checkpoints that the database has had.
	known []time.Time
	// changed is set by an event or a notification, and endsAccess by that of a revocation or a sign-out.
	changed, endsAccess bool
	origin              v1alpha1.Origin
}

// Now is the time by which windows and holds are read.
func (t *Tx) Now() time.Time { return t.clock() }

// View runs f on one consistent snapshot.
func (s *Store) View(ctx context.Context, f func(*Tx) error) error {
	return s.transact(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`, f)
}

// Read is a [Store.View] that returns a value.
func Read[T any](ctx context.Context, s *Store, f func(*Tx) (T, error)) (value T, err error) {
	err = s.View(ctx, func(tx *Tx) (err error) {
		value, err = f(tx)
		return err
	})
	return value, err
}

// Write runs f on rows that no document depends on, without waiting for Edits.
func (s *Store) Write(ctx context.Context, f func(*Tx) error) error {
	return s.transact(ctx, beginWriting(idleInEdit), f)
}

// beginWriting limits how long a server that has frozen can keep its locks.
func beginWriting(idle time.Duration) string {
	return fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d`, idle.Milliseconds())
}

func (s *Store) transact(ctx context.Context, begin string, f func(*Tx) error) error {
	known := s.memory.known()
	return classify(pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		return f(&Tx{tx: tx, channel: s.hub.channel, clock: s.clock, known: known, origin: v1alpha1.Origin{Route: v1alpha1.RouteServer}})
	}))
}
