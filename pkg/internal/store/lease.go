package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// idleInLease bounds how long a frozen holder's open transaction can delay the next holder.
	idleInLease = 5 * time.Second
	// editWait is how long [Lease.TryEditTenant] waits for its turn.
	editWait = 2 * time.Second
)

// ErrNotHolder is returned when the lease is another server's.
var ErrNotHolder = errors.New("another server holds the cluster's lease")

// Lease is the right to act for one cluster. Its time is the database's.
type Lease struct {
	store   *Store
	cluster string
	epoch   int64
	// until is a time by this machine's clock before which the lease cannot have expired.
	until atomic.Pointer[time.Time]
	seen  atomic.Pointer[Stretch]
}

// Acquire takes a cluster's lease for ttl, if it is free, has expired or is already holder's.
// Every earlier Lease on the cluster is void from then on.
func (s *Store) Acquire(ctx context.Context, cluster, holder string, ttl time.Duration) (*Lease, error) {
	l := &Lease{store: s, cluster: cluster}
	l.until.Store(new(time.Now().Add(ttl)))
	l.Saw(Stretch{})
	err := s.pool.QueryRow(ctx, `
		WITH acquired AS (
			INSERT INTO leases (cluster, epoch, holder, expires_at)
			SELECT name, nextval('lease_epochs'), $2, now() + $3 FROM clusters
			WHERE name = $1 AND NOT EXISTS (SELECT FROM leases WHERE cluster = $1 AND holder <> $2 AND expires_at > now())
			ON CONFLICT (cluster) DO UPDATE
			SET epoch = excluded.epoch, holder = $2, expires_at = excluded.expires_at, reachable = false, message = ''
			WHERE leases.holder = $2 OR leases.expires_at <= now()
			RETURNING cluster, epoch
		), unwatched AS (
			INSERT INTO outages SELECT cluster, least(old.expires_at, now()) FROM acquired JOIN leases old USING (cluster)
			ON CONFLICT DO NOTHING
		)
		SELECT epoch FROM acquired`, cluster, holder, ttl).Scan(&l.epoch)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNotHolder
	}
	if err != nil {
		return nil, classify(err)
	}
	return l, nil
}

// Renew makes the lease last for ttl from now. A ttl of zero gives it up.
func (l *Lease) Renew(ctx context.Context, ttl time.Duration) error {
	until, seen := time.Now().Add(ttl), l.seen.Load()
	count, err := l.store.affected(ctx,
		`UPDATE leases SET expires_at = now() + $3, seen_since = $4, seen_until = $5 WHERE cluster = $1 AND epoch = $2`,
		l.cluster, l.epoch, ttl, nullable(seen.Since), nullable(seen.Until))
	if err != nil {
		return err
	}
	if count == 0 {
		return ErrNotHolder
	}
	l.until.Store(&until)
	return nil
}

// Stretch is a time in which a cluster was seen without a break.
type Stretch struct{ Since, Until time.Time }

// Saw notes for how long the holder has seen the cluster without a break. The next renewal stores that.
func (l *Lease) Saw(seen Stretch) { l.seen.Store(&seen) }

// Seen reads what [Lease.Saw] has noted, by cluster.
func (t *Tx) Seen(ctx context.Context) (map[string]Stretch, error) {
	seen := map[string]Stretch{}
	var cluster string
	var s Stretch
	rows, _ := t.tx.Query(ctx, `SELECT cluster, seen_since, seen_until FROM leases`) // Reading returns the error.
	_, err := pgx.ForEachRow(rows, []any{&cluster, moment{&s.Since}, moment{&s.Until}}, func() error {
		seen[cluster] = s
		return nil
	})
	return seen, err
}

// Lapsed reports, without asking the database, whether the lease may have expired, as after a freeze.
func (l *Lease) Lapsed() bool { return !time.Now().Before(*l.until.Load()) }

// Do runs f, and commits only if nobody else has acquired the lease. It does not wait
// for a long edit, because its connection may be the one that renews a lease.
func (l *Lease) Do(ctx context.Context, f func(*Tx) error) error {
	err := l.store.transact(ctx, beginWriting(idleInLease)+`; SET LOCAL lock_timeout = '1s'`, func(t *Tx) error {
		if err := l.prove(ctx, t); err != nil {
			return err
		}
		return f(t)
	})
	if codeOf(err) == lockNotAvailable {
		return ErrBusy
	}
	return err
}

// Check fails if somebody else has acquired the lease.
func (l *Lease) Check(ctx context.Context) error { return l.Do(ctx, func(*Tx) error { return nil }) }

// EditTenant is a [Store.EditTenant] that commits only if nobody else has acquired the lease.
func (l *Lease) EditTenant(ctx context.Context, tenant string, f func(*Tx) error) error {
	return l.store.EditTenant(ctx, tenant, func(t *Tx) error {
		if err := f(t); err != nil {
			return err
		}
		// Proving it last keeps a long edit from delaying the next holder.
		return l.prove(ctx, t)
	})
}

// TryEditTenant is a [Lease.EditTenant] that does not wait for a long edit, because others wait for its caller.
func (l *Lease) TryEditTenant(ctx context.Context, tenant string, f func(*Tx) error) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	waiting := time.AfterFunc(editWait, func() { giveUp(ErrBusy) })
	defer waiting.Stop()
	err := l.EditTenant(ctx, tenant, func(t *Tx) error {
		waiting.Stop()
		return f(t)
	})
	if err != nil && errors.Is(context.Cause(ctx), ErrBusy) {
		return ErrBusy
	}
	return err
}

// prove keeps others from acquiring the lease until the transaction ends.
func (l *Lease) prove(ctx context.Context, t *Tx) error {
	count, err := t.affected(ctx, `SELECT FROM leases WHERE cluster = $1 AND epoch = $2 FOR KEY SHARE`, l.cluster, l.epoch)
	if err == nil && count == 0 {
		return ErrNotHolder
	}
	return err
}

// Report stores what the holder sees of the cluster.
func (l *Lease) Report(ctx context.Context, c Connectivity) error {
	return l.Do(ctx, func(t *Tx) error {
		if err := t.noteOutage(ctx, l.cluster, c); err != nil {
			return err
		}
		return t.announce(ctx, Change{Cluster: l.cluster},
			`UPDATE leases SET reachable = $2, flux_version = $3, message = $4, route = $5 WHERE cluster = $1`,
			l.cluster, c.Reachable, c.FluxVersion, c.Message, c.Via)
	})
}

// Announce counts a server among those that share the clusters, for ttl. A ttl of zero takes it out.
func (s *Store) Announce(ctx context.Context, server string, ttl time.Duration) error {
	_, err := s.affected(ctx, `
		WITH gone AS (DELETE FROM servers WHERE id IN (
			SELECT id FROM servers WHERE id <> $1 AND expires_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED))
		INSERT INTO servers VALUES ($1, now() + $2) ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`, server, ttl)
	return err
}

// Servers lists those whose announcement holds.
func (t *Tx) Servers(ctx context.Context) ([]string, error) {
	return all(ctx, t, pgx.RowTo[string], `SELECT id FROM servers WHERE expires_at > now() ORDER BY id`)
}
