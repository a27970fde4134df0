package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Running is what a component runs now. With no Component, it speaks of the environment itself.
type Running struct {
	Component string `json:"component"`
	// Ran is a feature's value. A new period begins when that differs.
	Ran Opaque `json:"ran"`
	// Revision has released the Versions. If they are Ready, Took is how long that took.
	Revision int           `json:"revision"`
	Versions []string      `json:"versions,omitempty"`
	Ready    bool          `json:"ready"`
	Took     time.Duration `json:"took"`
}

const unnestRunning = `jsonb_to_recordset(@running::jsonb)
	AS running (component text, ran jsonb, revision int, versions text[], ready boolean, took bigint)`

// SetRunning ends those of e's periods that are over, and begins the ones that are new.
func (t *Tx) SetRunning(ctx context.Context, e Environment, running []Running) error {
	// Both statements have the same time, so that no moment lies between two periods.
	var batch pgx.Batch
	batch.Queue(`
		UPDATE periods p SET until = greatest(now(), since) WHERE uid = @uid AND until IS NULL
			AND NOT EXISTS (SELECT FROM `+unnestRunning+` WHERE (component, ran, @stack::text) = (p.component, p.ran, p.stack))`,
		named{"uid": e.UID, "stack": e.Stack, "running": running})
	// A version counts from the request for it, however long it waited. Rows are locked in order, and only where they change.
	batch.Queue(`
		WITH begun AS (
			INSERT INTO periods (tenant, stack, environment, uid, cluster, component, since, ran, took)
			SELECT @tenant, @stack, @name, @uid, @cluster, component, now(), ran, make_interval(secs => took / 1e9) FROM `+unnestRunning+`
			ON CONFLICT DO NOTHING RETURNING component
		), released AS (
			SELECT component, version_digest(unnest(versions)) AS digest, CASE WHEN ready THEN now() END AS ready_at, coalesce((
				SELECT coalesce(edited_at, date_trunc('second', requested_at)) FROM revisions
				WHERE environment = @uid AND number >= revision ORDER BY number LIMIT 1), now()) AS at
			FROM `+unnestRunning+` JOIN begun USING (component)
		)
		INSERT INTO first_releases AS old SELECT @tenant, @stack, component, digest, at, ready_at FROM released r
		WHERE NOT EXISTS (
			SELECT FROM first_releases f WHERE (f.tenant, f.stack, f.component, f.digest) = (@tenant, @stack, r.component, r.digest)
				AND f.released_at <= r.at AND (f.ready_at IS NOT NULL OR r.ready_at IS NULL))
		ORDER BY component, digest
		ON CONFLICT (tenant, stack, component, digest) DO UPDATE
		SET released_at = least(old.released_at, excluded.released_at), ready_at = least(old.ready_at, excluded.ready_at)`,
		named{"tenant": e.Tenant, "stack": e.Stack, "name": e.Name, "uid": e.UID, "cluster": e.Cluster, "running": running})
	return t.tx.SendBatch(ctx, &batch).Close()
}

// endPeriods ends those of an environment that is about to be deleted.
func (t *Tx) endPeriods(ctx context.Context, e Environment) error {
	var document struct {
		Metadata struct{ Labels map[string]string }
	}
	_ = json.Unmarshal(e.Document, &document) // It was checked when it was stored.
	return t.exec(ctx, `
		WITH ended AS (UPDATE periods SET until = greatest(now(), since) WHERE uid = $1 AND until IS NULL)
		INSERT INTO deleted_environments VALUES ($1, now(), coalesce($2::jsonb, '{}')) ON CONFLICT DO NOTHING`,
		e.UID, document.Metadata.Labels)
}

const allImages = `coalesce(ran -> 'images', '[]') || coalesce(ran -> 'outgoing', '[]') || coalesce(ran -> 'jobs', '[]')`

// Period is a time in which a component ran the same. One with no Component is a time in which its environment existed.
type Period struct {
	Stack, Environment, UID, Cluster, Component string
	// Until is zero while it lasts.
	Since, Until time.Time
	Ran          json.RawMessage
	// DeletedAt and Labels are set if the environment is gone.
	DeletedAt time.Time
	Labels    map[string]string
}

// Periods reads those of a stack, or of [v1alpha1.AllStacks], that include a time. The zero time is now.
// They are in order of stack, environment and component.
func (t *Tx) Periods(ctx context.Context, tenant, stack string, at time.Time) ([]Period, error) {
	args, where := named{"tenant": tenant}, `until IS NULL`
	if !at.IsZero() {
		args["at"] = at
		where = `since <= @at AND (until IS NULL OR until > @at)`
	}
	if stack != v1alpha1.AllStacks {
		args["stack"] = stack
		where += ` AND stack = @stack`
	}
	return all(ctx, t, byName[Period], `
		SELECT stack, environment, uid, cluster, component, since, until, ran, deleted_at, labels
		FROM periods LEFT JOIN deleted_environments USING (uid) WHERE tenant = @tenant AND `+where+`
		ORDER BY stack COLLATE "C", environment COLLATE "C", uid, component COLLATE "C"`, args)
}

// PeriodsKept gives the times for which [Tx.Periods] has an answer. The latter is the database's present.
func (t *Tx) PeriodsKept(ctx context.Context) (Stretch, error) {
	return one(ctx, t, byName[Stretch], `SELECT since, now() AS until FROM periods_kept`)
}

// FirstRelease says when a version of a component was first released in a stack, and when it was first Ready, if ever.
type FirstRelease struct {
	Component, Version  string
	ReleasedAt, ReadyAt time.Time
}

// FirstReleases reads those of some versions.
func (t *Tx) FirstReleases(ctx context.Context, tenant, stack string, versions []string) ([]FirstRelease, error) {
	return all(ctx, t, byName[FirstRelease], `
		SELECT component, version, released_at, ready_at FROM first_releases JOIN unnest($3::text[]) AS version
		ON digest = version_digest(version) WHERE tenant = $1 AND stack = $2`, tenant, stack, versions)
}

// Verdict is a period in which a component was Ready or Failed.
type Verdict struct {
	UID  string
	Ran  json.RawMessage
	Took time.Duration
}

// Verdicts reads those on one version of a component's chart or source, oldest first.
// Equal ones of an environment come once, in the place of the last and with the duration of the first.
func (t *Tx) Verdicts(ctx context.Context, tenant, stack, component, origin, version string) ([]Verdict, error) {
	return all(ctx, t, byName[Verdict], `
		SELECT uid, ran, coalesce((array_agg(took ORDER BY since) FILTER (WHERE took > '0'))[1], '0') AS took FROM periods
		WHERE tenant = $1 AND stack = $2 AND component = $3 AND ran ->> 'phase' IN ('Ready', 'Failed')
			AND coalesce(ran ->> 'origin', '') = $4 AND coalesce(ran ->> 'version', '') = $5
		GROUP BY uid, ran ORDER BY max(since)`, tenant, stack, component, origin, version)
}

// PrunePeriods deletes the oldest of the periods that ended more than the given days ago, and counts them.
// With the last of them goes what only they needed.
func (s *Store) PrunePeriods(ctx context.Context, days, most int) (int, error) {
	pruned, err := s.affected(ctx, `
		WITH kept AS (UPDATE periods_kept SET since = greatest(since, now() - make_interval(days => $1)) RETURNING since)
		DELETE FROM periods WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM periods WHERE until <= (SELECT since FROM kept) ORDER BY until LIMIT $2 FOR UPDATE SKIP LOCKED))`, days, most)
	if err != nil || pruned == 0 || pruned == most {
		return pruned, err
	}
	_, err = s.affected(ctx, `
		WITH outages AS (DELETE FROM outages WHERE until <= (SELECT since FROM periods_kept)),
			deleted AS (DELETE FROM deleted_environments WHERE deleted_at <= (SELECT since FROM periods_kept))
		DELETE FROM first_releases f WHERE released_at <= (SELECT since FROM periods_kept) AND NOT EXISTS (
			SELECT FROM periods p, jsonb_array_elements_text(`+allImages+` || jsonb_build_array('=' || (ran ->> 'version'))) AS version
			WHERE (p.tenant, p.stack, p.component, version_digest(version)) = (f.tenant, f.stack, f.component, f.digest))`)
	return pruned, err
}
