package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Plan reads the frozen plan of a revision. One that never became active has none.
func (t *Tx) Plan(ctx context.Context, e Environment, number int) (engine.Plan, error) {
	return one(ctx, t, pgx.RowTo[engine.Plan], `
		SELECT plan FROM revisions r JOIN plans p ON (p.environment, p.digest) = (r.environment, r.plan_digest)
		WHERE r.environment = $1 AND number = $2`, e.UID, number)
}

// PlanAndState reads the plan of a revision that became active, and how far it has come.
func (t *Tx) PlanAndState(ctx context.Context, e Environment, number int) (plan engine.Plan, s engine.State, err error) {
	err = t.tx.QueryRow(ctx, `
		SELECT plan, phase, message, finished_at, ready_at, progress
		FROM revisions r LEFT JOIN plans p ON (p.environment, p.digest) = (r.environment, r.plan_digest)
		WHERE r.environment = $1 AND number = $2`,
		e.UID, number).Scan(&plan, &s.Phase, &s.Message, moment{&s.FinishedAt}, moment{&s.ReadyAt}, &s.Nodes)
	return plan, s, err
}

// lockPlans keeps others from adding or dropping a plan of e until t ends. The reconciler holds no tenant's lock, so
// without this a plan that it has found stored could be pruned before its revision refers to it.
func (t *Tx) lockPlans(ctx context.Context, e Environment) error {
	return t.exec(ctx, `SELECT FROM environments WHERE uid = $1 FOR NO KEY UPDATE`, e.UID)
}

// setPlan gives a revision a plan, in place of any that it had. It needs the lock that [Tx.lockPlans] or an update of e takes.
func (t *Tx) setPlan(ctx context.Context, e Environment, number int, plan engine.Plan) error {
	replaced, err := all(ctx, t, pgx.RowTo[[]byte], `
		WITH given AS (SELECT sha256(convert_to($3::json::text, 'UTF8')) AS digest),
			added AS (INSERT INTO plans SELECT $1, digest, $3::json FROM given ON CONFLICT DO NOTHING),
			changed AS (UPDATE revisions SET plan_digest = given.digest FROM given WHERE environment = $1 AND number = $2)
		SELECT plan_digest FROM revisions, given WHERE environment = $1 AND number = $2 AND plan_digest <> given.digest`,
		e.UID, number, plan)
	if err != nil {
		return err
	}
	return t.dropPlans(ctx, e, replaced)
}

// dropPlans deletes those of the given plans that no revision refers to. It needs the same lock.
func (t *Tx) dropPlans(ctx context.Context, e Environment, digests [][]byte) error {
	if len(digests) == 0 {
		return nil
	}
	return t.exec(ctx, `
		DELETE FROM plans p WHERE environment = $1 AND digest = ANY ($2)
			AND NOT EXISTS (SELECT FROM revisions WHERE environment = $1 AND plan_digest = p.digest)`, e.UID, digests)
}
