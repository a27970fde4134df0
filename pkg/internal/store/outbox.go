package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Notification returns one about the environment and its revision r.
func (e Environment) Notification(r Revision, kind v1alpha1.NotificationType, summary string) v1alpha1.Notification {
	return v1alpha1.Notification{
		// A counter would repeat after a backup is restored, and receivers would drop news as duplicates.
		ID: "msg_" + rand.Text(), Type: kind, Timestamp: time.Now().UTC(),
		Summary: e.Tenant + "/" + e.Name + ": " + summary,
		Tenant:  e.Tenant, Environment: e.Name, Stack: e.Stack, Cluster: e.Cluster, Namespace: e.Namespace,
		Revision: r.Number, StackVersion: r.StackVersion, Cause: r.Cause, RequestedBy: r.RequestedBy, Restores: r.Restores,
	}
}

// News is what a notification says of a revision.
type News struct {
	Type             v1alpha1.NotificationType
	Summary, Message string
}

// longestMessage is in characters. Flux's messages can hold a whole manifest, which chat services refuse.
const longestMessage = 2000

// Announce enqueues news of e's revision r. It masks the message, because whoever reads the channel has no role at all.
func (t *Tx) Announce(ctx context.Context, e Environment, r Revision, news News, targets []string) error {
	if len(targets) == 0 {
		return nil
	}
	masker, err := t.MaskerOf(ctx, e, r)
	if err != nil {
		return err
	}
	n := e.Notification(r, news.Type, news.Summary)
	n.Message = masker.Message(news.Message)
	if runes := []rune(n.Message); len(runes) > longestMessage {
		n.Message = string(runes[:longestMessage-1]) + "…"
	}
	return t.Enqueue(ctx, n, targets)
}

// Enqueue puts a notification in the outbox of each target.
func (t *Tx) Enqueue(ctx context.Context, n v1alpha1.Notification, targets []string) error {
	return t.exec(ctx, `INSERT INTO outbox (target, environment, body) SELECT unnest($1::text[]), $2, $3`,
		targets, n.Tenant+"/"+n.Environment, n)
}

// Attempt is one server's turn at delivering a notification to a target.
type Attempt struct {
	Notification v1alpha1.Notification
	// Number counts from 1.
	Number int

	store    *Store
	position int64
}

// NextAttempt takes a notification that is due, and keeps other servers from it for the given time.
// Only an environment's oldest can be taken, which keeps them in order. With none, it gives [ErrNotFound].
func (s *Store) NextAttempt(ctx context.Context, target string, hold time.Duration) (Attempt, error) {
	a := Attempt{store: s}
	err := s.pool.QueryRow(ctx, `
		UPDATE outbox SET attempts = attempts + 1, due_at = now() + $2
		WHERE position = (
			SELECT position FROM outbox
			WHERE due_at <= now() AND position IN (SELECT min(position) FROM outbox WHERE target = $1 GROUP BY environment)
			ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING position, attempts, body`, target, hold).Scan(&a.position, &a.Number, &a.Notification)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return a, classify(err)
}

// Delivered takes the notification out of the target's outbox.
func (a Attempt) Delivered(ctx context.Context) error {
	_, err := a.store.affected(ctx, `DELETE FROM outbox WHERE position = $1`, a.position)
	return err
}

// Postpone makes the notification due after a pause, unless a later attempt has it by now.
func (a Attempt) Postpone(ctx context.Context, pause time.Duration) error {
	_, err := a.store.affected(ctx,
		`UPDATE outbox SET due_at = now() + $3 WHERE position = $1 AND attempts = $2`, a.position, a.Number, pause)
	return err
}

// TrimOutbox drops what is older than age, and all but an environment's newest. It counts them by target.
func (s *Store) TrimOutbox(ctx context.Context, age time.Duration, newest int) (map[string]int, error) {
	return s.countByTarget(ctx, `
		WITH ranked AS (
			SELECT position, row_number() OVER (PARTITION BY target, environment ORDER BY position DESC) AS rank FROM outbox
		), dropped AS (
			DELETE FROM outbox WHERE position IN (
				SELECT position FROM outbox o JOIN ranked USING (position)
				WHERE created_at < now() - $1::interval OR rank > $2 FOR UPDATE OF o SKIP LOCKED)
			RETURNING target
		)
		SELECT target, count(*) FROM dropped GROUP BY target`, age, newest)
}

// Undelivered counts the notifications that wait, by target.
func (s *Store) Undelivered(ctx context.Context) (map[string]int, error) {
	return s.countByTarget(ctx, `SELECT target, count(*) FROM outbox GROUP BY target`)
}

func (s *Store) countByTarget(ctx context.Context, sql string, args ...any) (map[string]int, error) {
	var target string
	var count int
	counts := map[string]int{}
	rows, _ := s.pool.Query(ctx, sql, args...) // Reading returns the error.
	_, err := pgx.ForEachRow(rows, []any{&target, &count}, func() error {
		counts[target] = count
		return nil
	})
	return counts, classify(err)
}
