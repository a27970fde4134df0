package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Revision is a request and its outcome, without the documents and the plan.
type Revision struct {
	v1alpha1.Revision
	// ID is random, and so differs from that of every revision that a restored backup has lost.
	ID string
	// Digest stands for the inputs.
	Digest    string
	OnFailure v1alpha1.OnFailure
	Updates   v1alpha1.Updates
	// Sparing marks an automatic rollback, which uninstalls nothing.
	Sparing bool
	// Spares names the components that it does not uninstall, because only a change that is set aside has them as they run.
	Spares []string
	// OwnStack is set if it runs its version of the Stack without some fields, which are set aside.
	OwnStack bool
	// Protected is set if the environment was, before or after the request.
	Protected bool
	// AllowReplace is set if a user has passed that for this revision. Claims are lost only if Consent names that.
	AllowReplace bool
	// Consent holds the losses that they were shown.
	Consent []string
	// Expected has the images that it is to end with, if it was promoted.
	Expected json.RawMessage
}

// Inputs are the documents that a revision was requested with.
type Inputs struct {
	Environment, Stack, Cluster []byte
	// Releases are the Helm releases that they make, as NAMESPACE/NAME.
	Releases []string
	// Lendable is nil if they cannot be rendered, and Loan if they borrow nothing.
	Lendable *model.Lendable
	Loan     *model.Loan
	// Answers are those that its pins name. They are read apart, by [Tx.Answers].
	Answers map[string]artifact.Answer `db:"-"`
}

const revisionColumns = `number, stack_version, cause, requested_by, phase, message, commit,
	requested_at, deadline, finished_at, ready_at, id, digest, on_failure, protected, allow_replace,
	updates, restores, sparing, pins, consent, expected, spares, undone_by, stack_document IS NOT NULL`

const selectRevisions = `SELECT ` + revisionColumns + ` FROM revisions WHERE environment = $1 `

func scanRevision(row pgx.CollectableRow) (r Revision, err error) {
	err = row.Scan(r.fields()...)
	return r, err
}

func (r *Revision) fields() []any {
	return []any{&r.Number, &r.StackVersion, &r.Cause, &r.RequestedBy, &r.Phase, &r.Message, &r.Commit,
		moment{&r.RequestedAt}, moment{&r.Deadline}, moment{&r.FinishedAt}, moment{&r.ReadyAt},
		&r.ID, &r.Digest, &r.OnFailure, &r.Protected, &r.AllowReplace, &r.Updates, &r.Restores, &r.Sparing, &r.Pins, &r.Consent, &r.Expected,
		&r.Spares, &r.UndoneBy, &r.OwnStack}
}

// CurrentRevisions reads the active, the requested and the last revision of each environment, by its UID and their numbers.
func (t *Tx) CurrentRevisions(ctx context.Context, envs []Environment) (map[string]map[int]Revision, error) {
	var uids []string
	var numbers []int
	heads := make(map[string]map[int]Revision, len(envs))
	for _, e := range envs {
		uids = append(uids, e.UID, e.UID, e.UID)
		numbers = append(numbers, e.Active, e.Requested, e.Latest)
		heads[e.UID] = map[int]Revision{}
	}
	_, err := all(ctx, t, func(row pgx.CollectableRow) (none struct{}, err error) {
		var uid string
		var r Revision
		if err = row.Scan(append(r.fields(), &uid)...); err == nil {
			heads[uid][r.Number] = r
		}
		return none, err
	}, `SELECT `+revisionColumns+`, environment FROM revisions WHERE (environment, number) IN (SELECT * FROM unnest($1::uuid[], $2::integer[]))`, uids, numbers)
	return heads, err
}

// Revision reads one revision.
func (t *Tx) Revision(ctx context.Context, e Environment, number int) (Revision, error) {
	return one(ctx, t, scanRevision, selectRevisions+`AND number = $2::bigint`, e.UID, number)
}

// Revisions lists those after the given number, newest first.
func (t *Tx) Revisions(ctx context.Context, e Environment, after int) ([]Revision, error) {
	return all(ctx, t, scanRevision, selectRevisions+`AND number > $2 ORDER BY number DESC`, e.UID, after)
}

// LastReady reads the newest revision before the given number that became ready.
func (t *Tx) LastReady(ctx context.Context, e Environment, before int) (Revision, error) {
	return one(ctx, t, scanRevision, selectRevisions+`AND number < $2 AND ready_at IS NOT NULL ORDER BY number DESC LIMIT 1`, e.UID, before)
}

// restorable is what a rollback restores of a revision.
const restorable = `document::text, stack_version, coalesce(stack_document::text, ''), ARRAY(SELECT pin::text FROM json_array_elements(pins) pin ORDER BY 1)`

// LastReadyUnlike is LastReady among the revisions to which a rollback from the given one would change something.
func (t *Tx) LastReadyUnlike(ctx context.Context, e Environment, number int) (Revision, error) {
	return one(ctx, t, scanRevision, selectRevisions+`AND number < $2 AND ready_at IS NOT NULL
		AND (`+restorable+`) <> (SELECT `+restorable+` FROM revisions WHERE environment = $1 AND number = $2)
		ORDER BY number DESC LIMIT 1`, e.UID, number)
}

// Successor reads the first revision after the given number that became active and was not superseded.
func (t *Tx) Successor(ctx context.Context, e Environment, number int) (Revision, error) {
	return one(ctx, t, scanRevision,
		selectRevisions+`AND number > $2 AND plan IS NOT NULL AND phase <> $3 ORDER BY number LIMIT 1`,
		e.UID, number, v1alpha1.PhaseSuperseded)
}

// Precursor returns the number of the last revision before r that had other inputs, or 0.
func (t *Tx) Precursor(ctx context.Context, e Environment, r Revision) (int, error) {
	return one(ctx, t, pgx.RowTo[int],
		`SELECT coalesce(max(number), 0) FROM revisions WHERE environment = $1 AND number < $2 AND digest <> $3`, e.UID, r.Number, r.Digest)
}

// HasRevision reports whether id, which may be any text, is that of one of e's revisions, even a pruned one.
func (t *Tx) HasRevision(ctx context.Context, e Environment, id string) (bool, error) {
	return one(ctx, t, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM revisions WHERE environment = $1 AND id::text = $2)
			OR EXISTS (SELECT FROM pruned_revisions WHERE environment = $1 AND id::text = $2)`, e.UID, id)
}

// Inputs reads the documents of a revision.
func (t *Tx) Inputs(ctx context.Context, e Environment, number int) (Inputs, error) {
	return one(ctx, t, pgx.RowToStructByPos[Inputs], `
		SELECT r.document, coalesce(r.stack_document, v.document), r.cluster_document, r.releases, r.offer, r.loan
		FROM revisions r JOIN stack_versions v ON (v.tenant, v.stack, v.version) = ($3, $4, r.stack_version)
		WHERE r.environment = $1 AND r.number = $2`, e.UID, number, e.Tenant, e.Stack)
}

// Request stores r as e's next revision, and returns its number. It needs an Edit, in which e was read.
// A rollback leaves the requested revision as it is.
func (t *Tx) Request(ctx context.Context, e Environment, r Revision, in Inputs) (int, error) {
	number := e.NextRevision()
	requested, detail := number, fmt.Sprintf("revision %d, by %s", number, r.Cause)
	if r.Restores != 0 {
		requested = e.Requested
		detail = fmt.Sprintf("%s to %d", detail, r.Restores)
	}
	if err := t.update(ctx, e, true, `last_revision = $2, requested_revision = $3`, number, requested); err != nil {
		return 0, err
	}
	if !r.OwnStack {
		in.Stack = nil
	}
	err := t.exec(ctx, `
		INSERT INTO revisions (environment, number, document, stack_version, cluster_document, digest,
			cause, requested_by, requested_at, deadline, on_failure, protected, allow_replace, releases, updates, restores, sparing, pins, offer, loan, consent,
			spares, stack_document)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, coalesce($14::text[], '{}'), $15, $16, $17, coalesce($18::json, '[]'), $19, $20,
			coalesce($21::text[], '{}'), coalesce($22::text[], '{}'), $23)`,
		e.UID, number, in.Environment, r.StackVersion, in.Cluster, r.Digest,
		r.Cause, r.RequestedBy, r.RequestedAt, r.Deadline, r.OnFailure, r.Protected, r.AllowReplace, in.Releases,
		r.Updates, r.Restores, r.Sparing, r.Pins, in.Lendable, in.Loan, r.Consent, r.Spares, in.Stack)
	if err != nil {
		return 0, err
	}
	return number, t.Record(ctx, e.Event(r.RequestedBy, "request", detail))
}

// Activate freezes a revision's plan, holds the cluster to it, and ends the unfinished ones before it.
func (t *Tx) Activate(ctx context.Context, e Environment, number int, plan engine.Plan, now time.Time) error {
	if err := t.update(ctx, e, false, `active_revision = $2`, number); err != nil {
		return err
	}
	// It starts from what the one before has left.
	err := t.exec(ctx, `
		UPDATE revisions SET plan = $3, contents = coalesce((SELECT contents FROM revisions WHERE environment = $1 AND number = $4), '{}')
		WHERE environment = $1 AND number = $2`, e.UID, number, plan, e.Active)
	if err != nil {
		return err
	}
	return t.exec(ctx, `
		UPDATE revisions r SET finished_at = $6, phase = CASE r.undone_by WHEN $2 THEN $7 ELSE $4 END,
			message = CASE r.undone_by WHEN $2 THEN format('rolled back to revision %s by %s', later.restores, later.requested_by) ELSE $5 END
		FROM revisions later
		WHERE (later.environment, later.number) = ($1, $2) AND r.environment = $1 AND r.number < $2 AND r.phase = $3`,
		e.UID, number, v1alpha1.PhaseProgressing, v1alpha1.PhaseSuperseded, fmt.Sprintf("superseded by revision %d", number), now,
		v1alpha1.PhaseRolledBack)
}

// Pin gives a revision its last pins, and the plan that they make.
func (t *Tx) Pin(ctx context.Context, e Environment, number int, pins []v1alpha1.Pin, plan engine.Plan) error {
	if err := t.exec(ctx, `UPDATE revisions SET pins = $3, plan = $4 WHERE environment = $1 AND number = $2`, e.UID, number, pins, plan); err != nil {
		return err
	}
	return t.notify(ctx, e.change(false))
}

// SetExpected replaces the images that a revision is to end with.
func (t *Tx) SetExpected(ctx context.Context, e Environment, number int, expected Opaque) error {
	if err := t.exec(ctx, `UPDATE revisions SET expected = $3 WHERE environment = $1 AND number = $2`, e.UID, number, expected); err != nil {
		return err
	}
	return t.notify(ctx, e.change(false))
}

// SetProcessed notes that every request up to the given number has been dealt with.
func (t *Tx) SetProcessed(ctx context.Context, e Environment, number int) error {
	return t.update(ctx, e, false, `resolved_revision = $2`, number)
}

// PlanAndState reads the plan of a revision that became active, and how far it has come.
func (t *Tx) PlanAndState(ctx context.Context, e Environment, number int) (plan engine.Plan, s engine.State, err error) {
	err = t.tx.QueryRow(ctx, `
		SELECT plan, phase, message, finished_at, ready_at, progress FROM revisions WHERE environment = $1 AND number = $2`,
		e.UID, number).Scan(&plan, &s.Phase, &s.Message, moment{&s.FinishedAt}, moment{&s.ReadyAt}, &s.Nodes)
	return plan, s, err
}

// SetState stores how far a revision has come.
func (t *Tx) SetState(ctx context.Context, e Environment, number int, s engine.State) error {
	err := t.exec(ctx, `
		UPDATE revisions SET phase = $3, message = $4, finished_at = $5, ready_at = $6, progress = coalesce($7::json, '{}')
		WHERE environment = $1 AND number = $2`,
		e.UID, number, s.Phase, s.Message, nullable(s.FinishedAt), nullable(s.ReadyAt), s.Nodes)
	if err != nil {
		return err
	}
	return t.notify(ctx, e.change(false))
}

// SetCommit notes a revision's newest commit.
func (t *Tx) SetCommit(ctx context.Context, e Environment, number int, commit string) error {
	if err := t.exec(ctx, `UPDATE revisions SET commit = $3 WHERE environment = $1 AND number = $2`, e.UID, number, commit); err != nil {
		return err
	}
	return t.notify(ctx, e.change(false))
}

// Plan reads the frozen plan of a revision. One that never became active has none.
func (t *Tx) Plan(ctx context.Context, e Environment, number int) (engine.Plan, error) {
	return one(ctx, t, pgx.RowTo[engine.Plan],
		`SELECT plan FROM revisions WHERE environment = $1 AND number = $2 AND plan IS NOT NULL`, e.UID, number)
}
