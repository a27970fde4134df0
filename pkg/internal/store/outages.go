package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Unwatched lists the clusters that no server could see at a time.
func (t *Tx) Unwatched(ctx context.Context, at time.Time) ([]string, error) {
	return all(ctx, t, pgx.RowTo[string], `
		SELECT cluster FROM outages WHERE since <= $1 AND (until IS NULL OR until > $1)
		UNION SELECT cluster FROM leases WHERE expires_at <= $1`, at)
}

// noteOutage begins or ends a time in which a cluster cannot be seen.
func (t *Tx) noteOutage(ctx context.Context, cluster string, c Connectivity) error {
	if c.Reachable {
		return t.exec(ctx, `UPDATE outages SET until = now() WHERE cluster = $1 AND until IS NULL`, cluster)
	}
	return t.exec(ctx, `INSERT INTO outages VALUES ($1, now()) ON CONFLICT DO NOTHING`, cluster)
}
