package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Keep says which revisions stay, beside those that are needed: each environment's newest, and those of the last days.
type Keep struct{ Newest, Days int }

// prunable selects the revisions that are not needed, where each environment keeps its newest $1, and those that
// were active within $2 days. For one that never was, the time of its verdict counts.
//
// Nothing goes from the last released revision that has a verdict on. That spares the active one, those
// without a verdict, and those that a wait compares in order to follow a superseded one. A rollback
// returns to the last ready one or, if that is what runs, to the last that differs from it.
// An automatic one stops at the last adoption. What is set aside names those that brought it, and its rollback.
// A rollback past a revision that waits makes the request before that the requested one again.
//
// No part reads a document, because there can be thousands in each environment.
const prunable = `
	SELECT r.environment, r.number
	FROM environments e,
		LATERAL (
			SELECT least(e.last_revision - $1 + 1, coalesce(max(number), 0)) AS horizon FROM revisions
			WHERE environment = e.uid AND activated_at IS NOT NULL AND phase NOT IN ('Progressing', 'Superseded', 'RolledBack')
		) h,
		LATERAL (
			WITH ready AS (
				SELECT number, restorable FROM revisions WHERE environment = e.uid AND ready_at IS NOT NULL ORDER BY number DESC LIMIT 1
			)
			SELECT array_agg(number) || array_agg(restores) AS needed FROM revisions
			WHERE environment = e.uid AND (number >= horizon OR number = e.requested_revision
				OR strpos(e.set_aside::text, '"revision":' || number || ',') > 0
				OR strpos(e.gate::text, '"requested":' || number || '}') > 0
				OR number = (SELECT max(number) FROM revisions WHERE environment = e.uid AND cause = 'adopt')
				OR number = (SELECT number FROM ready)
				OR number = (
					SELECT max(number) FROM revisions
					WHERE environment = e.uid AND ready_at IS NOT NULL AND restorable <> (SELECT restorable FROM ready)))
		) n,
		revisions r
	WHERE e.last_revision > $1 AND r.environment = e.uid AND r.number < horizon AND r.number <> ALL (needed)
		AND coalesce(r.replaced_at, r.finished_at, r.requested_at) <= now() - make_interval(days => $2)`

// PrunableEnvironments lists the environments in which [Store.PruneRevisions] would find something.
func (s *Store) PrunableEnvironments(ctx context.Context, keep Keep) ([]Environment, error) {
	return Read(ctx, s, func(t *Tx) ([]Environment, error) {
		return all(ctx, t, scanEnvironment,
			selectEnvironments+`WHERE uid IN (SELECT environment FROM (`+prunable+`) p)`, keep.Newest, keep.Days)
	})
}

// PruneRevisions deletes the oldest revisions that an environment does not need, with the plans that only they had, and counts them.
// Their IDs stay known, or a namespace that one of them marked would be taken for that of a restored backup.
func (s *Store) PruneRevisions(ctx context.Context, e Environment, keep Keep, most int) (pruned int, err error) {
	// As an edit, it cannot come between a rollback's choice of a revision and its request.
	err = s.EditTenant(ctx, e.Tenant, func(t *Tx) error {
		if err := t.lockPlans(ctx, e); err != nil {
			return err
		}
		plans, err := all(ctx, t, pgx.RowTo[[]byte], `
			WITH pruned AS (
				DELETE FROM revisions WHERE (environment, number) IN (`+prunable+` AND e.uid = $3 ORDER BY r.number LIMIT $4)
				RETURNING environment, id, plan_digest
			), known AS (INSERT INTO pruned_revisions SELECT environment, id FROM pruned)
			SELECT plan_digest FROM pruned`, keep.Newest, keep.Days, e.UID, most)
		if err != nil {
			return err
		}
		pruned = len(plans)
		return t.dropPlans(ctx, e, plans)
	})
	return pruned, err
}

// PrunedBetween reports whether a revision is missing between two numbers, which do not count.
func (t *Tx) PrunedBetween(ctx context.Context, e Environment, after, before int) (bool, error) {
	left, err := one(ctx, t, pgx.RowTo[int],
		`SELECT count(*) FROM revisions WHERE environment = $1 AND number > $2 AND number < $3`, e.UID, after, before)
	return left < before-after-1, err
}

// PruneEvents deletes the oldest of the events that are older than the given days, and counts them.
func (s *Store) PruneEvents(ctx context.Context, days, most int) (int, error) {
	// The last statement has a row for each, because the rows are what is counted.
	return s.affected(ctx, `
		WITH pruned AS (
			DELETE FROM events WHERE id IN (
				SELECT id FROM events WHERE at < now() - make_interval(days => $1) ORDER BY at LIMIT $2 FOR UPDATE SKIP LOCKED)
			RETURNING at
		), noted AS (
			UPDATE pruned_events SET until = greatest(until, (SELECT max(at) FROM pruned)) WHERE EXISTS (SELECT FROM pruned)
		)
		SELECT FROM pruned`, days, most)
}
