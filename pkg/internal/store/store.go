// Package store holds all SQL. Everything is read and written in a [Tx]:
// [Store.View] reads a snapshot, [Store.Edit] is for users' changes, one at a
// time, and [Lease.Do] is for the one controller that holds a cluster.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
)

const (
	defaultSchema  = "stackbridge"
	connectTimeout = 5 * time.Second
	poolSize       = 10
)

var (
	// ErrNotFound is returned for a row that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrBadURL is returned by Open.
	ErrBadURL = errors.New("the database URL is not valid; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE")
	// ErrUnavailable wraps the errors of a database that is away.
	ErrUnavailable = errors.New("the database is unavailable")
)

// Store is one installation's schema.
type Store struct {
	pool         *pgxpool.Pool
	installation string
	hub          *hub
	// editing makes edits queue here, where they hold no connection that a lease needs.
	editing *semaphore.Weighted
}

// Open connects, and brings the schema up to date. An empty schema is the default one.
func Open(ctx context.Context, url, schema string, log *slog.Logger) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message can quote the password.
		return nil, ErrBadURL
	}
	schema = cmp.Or(schema, defaultSchema)
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["search_path"] = pgx.Identifier{schema}.Sanitize()
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "stackbridge")

	if err := migrate(ctx, conn, schema); err != nil {
		return nil, fmt.Errorf("preparing schema %s: %w", schema, err)
	}
	s := &Store{editing: semaphore.NewWeighted(1)}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err := s.pool.QueryRow(ctx, `SELECT id FROM installation`).Scan(&s.installation); err != nil {
		s.pool.Close()
		return nil, err
	}
	s.hub = listen(conn, "stackbridge_"+strings.ReplaceAll(s.installation, "-", ""), log)
	return s, nil
}

// Close ends all connections.
func (s *Store) Close() {
	s.hub.close()
	s.pool.Close()
}

// Installation tells this database from every other, except its own backups.
func (s *Store) Installation() string { return s.installation }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return classify(s.pool.Ping(ctx)) }

// Tx is one transaction.
type Tx struct {
	tx      pgx.Tx
	channel string
}

// View runs f on one consistent snapshot.
func (s *Store) View(ctx context.Context, f func(*Tx) error) error {
	return s.transact(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`, f)
}

// Edit runs f while no other Edit does. If f fails, nothing is stored.
func (s *Store) Edit(ctx context.Context, f func(*Tx) error) error {
	if err := s.editing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.editing.Release(1)
	return s.transact(ctx, beginWriting(time.Minute)+`; SELECT FROM installation FOR UPDATE`, f)
}

// beginWriting limits how long a server that has frozen can keep its locks.
func beginWriting(idle time.Duration) string {
	return fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d`, idle.Milliseconds())
}

func (s *Store) transact(ctx context.Context, begin string, f func(*Tx) error) error {
	return classify(pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		return f(&Tx{tx: tx, channel: s.hub.channel})
	}))
}

func (t *Tx) exec(ctx context.Context, sql string, args ...any) error {
	_, err := t.tx.Exec(ctx, sql, args...)
	return err
}

func all[T any](ctx context.Context, t *Tx, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := t.tx.Query(ctx, sql, args...) // Collecting returns the error.
	return pgx.CollectRows(rows, scan)
}

func one[T any](ctx context.Context, t *Tx, scan pgx.RowToFunc[T], sql string, args ...any) (T, error) {
	rows, _ := t.tx.Query(ctx, sql, args...)
	value, err := pgx.CollectOneRow(rows, scan)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return value, err
}

// classify marks the errors that mean that the database is away.
func classify(err error) error {
	var (
		server  *pgconn.PgError
		connect *pgconn.ConnectError
		network *net.OpError
	)
	away := errors.As(err, &connect) || errors.As(err, &network) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.As(err, &server) && (strings.HasPrefix(server.Code, "08") || strings.HasPrefix(server.Code, "57P"))
	if away {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// text makes a message from outside fit for a text column.
func text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\uFFFD"), "\uFFFD")
}

// moment reads and writes the zero time as NULL.
type moment struct{ at *time.Time }

func (m moment) Scan(value any) error {
	at, _ := value.(time.Time)
	*m.at = at.UTC()
	return nil
}

func nullable(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return &at
}
