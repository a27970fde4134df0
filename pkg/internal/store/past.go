package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Span is the time in which a revision was the active one.
type Span struct {
	Number int
	// ActivatedAt is zero if it has never been, and ReplacedAt also while it is.
	ActivatedAt, ReplacedAt time.Time
}

// Covers reports whether the revision was the active one at a time.
func (s Span) Covers(at time.Time) bool {
	return !s.ActivatedAt.IsZero() && !at.Before(s.ActivatedAt) && (s.ReplacedAt.IsZero() || at.Before(s.ReplacedAt))
}

const selectSpans = `SELECT number, activated_at, replaced_at FROM revisions WHERE environment = $1 `

// SpanUpTo reads the last that is kept of those that had begun at a time. It does not cover that time if its successor is pruned.
func (t *Tx) SpanUpTo(ctx context.Context, e Environment, at time.Time) (Span, error) {
	return one(ctx, t, byName[Span], selectSpans+`AND activated_at <= $2 ORDER BY activated_at DESC, number DESC LIMIT 1`, e.UID, at)
}

// SpanAfter reads the first that is kept of those that began after a time.
func (t *Tx) SpanAfter(ctx context.Context, e Environment, at time.Time) (Span, error) {
	return one(ctx, t, byName[Span], selectSpans+`AND activated_at > $2 ORDER BY activated_at, number LIMIT 1`, e.UID, at)
}

// OldestRevision gives the lowest number that is kept.
func (t *Tx) OldestRevision(ctx context.Context, e Environment) (int, error) {
	return one(ctx, t, pgx.RowTo[int], `SELECT coalesce(min(number), 0) FROM revisions WHERE environment = $1`, e.UID)
}
