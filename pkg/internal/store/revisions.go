package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
)

// Revision is a request and its outcome, without the documents and the plan.
type Revision struct {
	v1alpha1.Revision
	// ID is random, and so differs from that of every revision that a restored backup has lost.
	ID string
	// Digest is a hash of the inputs.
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
	// Consent holds the IDs of the losses that they were shown.
	Consent []string
	// Expected has the images that it is to end with, if it was promoted.
	Expected json.RawMessage

	// Held is set unless it has passed the gate. It then has no Deadline, and is Allowed so long once it has.
	Held    bool
	Allowed time.Duration
	// Authors have a change in it. Given are its Approvals, with the makers of the approvers' tokens.
	Authors gate.Authors
	Given   gate.Approvals
	// Rules are the looser ones that it asks for, if any.
	Rules *gate.Rules
}

// StartedAt is when its time began.
func (r Revision) StartedAt() time.Time {
	if r.PassedAt.IsZero() {
		return r.RequestedAt
	}
	return r.PassedAt
}

// Timeout is the time that it has for its verdict.
func (r Revision) Timeout() time.Duration {
	if r.Deadline.IsZero() {
		return r.Allowed
	}
	return r.Deadline.Sub(r.StartedAt())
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

const revisionColumns = `number, stack_version, cause, requested_by, reason, phase, message, commit, restores, undone_by, pins,
	held, passed_at, authors, approvals, approvals AS given, rules,
	CASE WHEN held THEN deadline - requested_at ELSE '0' END AS allowed,
	requested_at, CASE WHEN NOT held THEN deadline END AS deadline,
	finished_at, ready_at, id, digest, on_failure, updates, sparing, spares,
	stack_document IS NOT NULL AS own_stack, protected, allow_replace, consent, expected`

const selectRevisions = `SELECT ` + revisionColumns + ` FROM revisions WHERE environment = $1 `

// CurrentRevisions reads the active, the requested and the latest revision of each environment, by its UID and their numbers.
func (t *Tx) CurrentRevisions(ctx context.Context, envs []Environment) (map[string]map[int]Revision, error) {
	var uids []string
	var numbers []int
	current := make(map[string]map[int]Revision, len(envs))
	for _, e := range envs {
		uids = append(uids, e.UID, e.UID, e.UID)
		numbers = append(numbers, e.Active, e.Requested, e.Latest)
		current[e.UID] = map[int]Revision{}
	}
	type row struct {
		Revision
		Environment string
	}
	rows, err := all(ctx, t, byName[row], `SELECT `+revisionColumns+`, environment FROM revisions
		WHERE (environment, number) IN (SELECT * FROM unnest($1::uuid[], $2::integer[]))`, uids, numbers)
	for _, r := range rows {
		current[r.Environment][r.Number] = r.Revision
	}
	return current, err
}

// Revision reads one revision.
func (t *Tx) Revision(ctx context.Context, e Environment, number int) (Revision, error) {
	return one(ctx, t, byName[Revision], selectRevisions+`AND number = $2::bigint`, e.UID, number)
}

// Revisions lists those after the given number, newest first.
func (t *Tx) Revisions(ctx context.Context, e Environment, after int) ([]Revision, error) {
	return all(ctx, t, byName[Revision], selectRevisions+`AND number > $2 ORDER BY number DESC`, e.UID, after)
}

// LastReady reads the newest revision before the given number that became ready.
func (t *Tx) LastReady(ctx context.Context, e Environment, before int) (Revision, error) {
	return one(ctx, t, byName[Revision],
		selectRevisions+`AND number < $2 AND ready_at IS NOT NULL ORDER BY number DESC LIMIT 1`, e.UID, before)
}

// LastReadyUnlike is LastReady among the revisions to which a rollback from the given one would change something.
func (t *Tx) LastReadyUnlike(ctx context.Context, e Environment, number int) (Revision, error) {
	return one(ctx, t, byName[Revision], selectRevisions+`AND number < $2 AND ready_at IS NOT NULL
		AND restorable <> (SELECT restorable FROM revisions WHERE environment = $1 AND number = $2)
		ORDER BY number DESC LIMIT 1`, e.UID, number)
}

// Successor reads the first revision after the given number that was neither superseded nor failed before it could start.
func (t *Tx) Successor(ctx context.Context, e Environment, number int) (Revision, error) {
	return one(ctx, t, byName[Revision],
		selectRevisions+`AND number > $2 AND phase <> $3 AND (activated_at IS NOT NULL OR phase <> $4) ORDER BY number LIMIT 1`,
		e.UID, number, v1alpha1.PhaseSuperseded, v1alpha1.PhaseFailed)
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
	return one(ctx, t, byName[Inputs], `
		SELECT r.document AS environment, coalesce(r.stack_document, v.document) AS stack, r.cluster_document AS cluster,
			r.releases, r.offer AS lendable, r.loan
		FROM revisions r JOIN stack_versions v ON (v.tenant, v.stack, v.version) = ($3, $4, r.stack_version)
		WHERE r.environment = $1 AND r.number = $2`, e.UID, number, e.Tenant, e.Stack)
}

// RevisionWithInputs reads a revision and its documents.
func (t *Tx) RevisionWithInputs(ctx context.Context, e Environment, number int) (r Revision, in Inputs, err error) {
	if r, err = t.Revision(ctx, e, number); err == nil {
		in, err = t.Inputs(ctx, e, number)
	}
	return r, in, err
}

// Request stores r as e's next revision, and returns its number. It needs an Edit, in which e was read.
// A rollback leaves the requested revision as e has it. Only the revision package calls this, which asks the gate first.
func (t *Tx) Request(ctx context.Context, e Environment, r Revision, in Inputs) (int, error) {
	number := e.NextRevision()
	requested, detail := number, fmt.Sprintf("revision %d, by %s", number, r.Cause)
	if r.Restores != 0 {
		requested = e.Requested
		detail = fmt.Sprintf("%s to %d", detail, r.Restores)
	}
	if err := t.updateAndWake(ctx, e, `last_revision = $2, requested_revision = $3`, number, requested); err != nil {
		return 0, err
	}
	if !r.OwnStack {
		in.Stack = nil
	}
	err := t.insert(ctx, "revisions", named{
		"environment": e.UID, "number": number, "digest": r.Digest, "pins": notNull(r.Pins),
		"document": in.Environment, "stack_version": r.StackVersion, "stack_document": in.Stack, "cluster_document": in.Cluster,
		"releases": notNull(in.Releases), "offer": in.Lendable, "loan": in.Loan,
		"cause": r.Cause, "requested_by": r.RequestedBy, "requested_at": r.RequestedAt, "deadline": r.Deadline,
		"on_failure": r.OnFailure, "updates": r.Updates, "restores": r.Restores, "sparing": r.Sparing, "spares": notNull(r.Spares),
		"protected": r.Protected, "allow_replace": r.AllowReplace, "consent": notNull(r.Consent),
		"phase": cmp.Or(r.Phase, v1alpha1.PhaseProgressing), "message": r.Message,
		"held": r.Held, "authors": r.Authors, "approvals": r.Given, "rules": r.Rules,
		"route": t.origin.Route, "reason": t.origin.Reason,
	})
	if err != nil {
		return 0, err
	}
	return number, t.Record(ctx, e.Event(r.RequestedBy, "request", detail))
}

// Activate freezes a revision's plan, makes it the one that the cluster is to run, and ends the unfinished ones before it.
func (t *Tx) Activate(ctx context.Context, e Environment, number int, plan engine.Plan, now time.Time) error {
	if err := t.update(ctx, e, `active_revision = $2`, number); err != nil {
		return err
	}
	if err := t.setPlan(ctx, e, number, plan); err != nil {
		return err
	}
	// It starts from what the one before has left, and no earlier than that did, whatever the servers' clocks say.
	err := t.exec(ctx, `
		WITH before AS (
			UPDATE revisions SET replaced_at = greatest($3, activated_at) WHERE environment = $1 AND number = $4 AND number <> $2
			RETURNING replaced_at
		)
		UPDATE revisions SET activated_at = coalesce((SELECT replaced_at FROM before), $3),
			contents = coalesce((SELECT contents FROM revisions WHERE environment = $1 AND number = $4), '{}')
		WHERE environment = $1 AND number = $2`, e.UID, number, now, e.Active)
	if err != nil {
		return err
	}
	return t.exec(ctx, `
		UPDATE revisions r SET finished_at = @now, phase = CASE r.undone_by WHEN @number THEN @rolledBack ELSE @superseded END,
			message = CASE r.undone_by WHEN @number THEN format('rolled back to revision %s by %s', later.restores, later.requested_by)
				ELSE @message END
		FROM revisions later
		WHERE (later.environment, later.number) = (@uid, @number)
			AND r.environment = @uid AND r.number < @number AND r.phase = @progressing`,
		named{
			"uid": e.UID, "number": number, "now": now, "message": fmt.Sprintf("superseded by revision %d", number),
			"progressing": v1alpha1.PhaseProgressing, "superseded": v1alpha1.PhaseSuperseded, "rolledBack": v1alpha1.PhaseRolledBack,
		})
}

// updateRevision sets columns of one of e's revisions, with arguments from $3 on, and notifies the listeners.
func (t *Tx) updateRevision(ctx context.Context, e Environment, number int, set string, args ...any) error {
	sql := `UPDATE revisions SET ` + set + ` WHERE environment = $1 AND number = $2`
	return t.announce(ctx, e.change(), sql, append([]any{e.UID, number}, args...)...)
}

// Pin gives a revision its last pins, and the plan that they make.
func (t *Tx) Pin(ctx context.Context, e Environment, number int, pins []v1alpha1.Pin, plan engine.Plan) error {
	if err := t.lockPlans(ctx, e); err != nil {
		return err
	}
	if err := t.setPlan(ctx, e, number, plan); err != nil {
		return err
	}
	return t.updateRevision(ctx, e, number, `pins = $3`, pins)
}

// SetExpected replaces the images that a revision is to end with.
func (t *Tx) SetExpected(ctx context.Context, e Environment, number int, expected Opaque) error {
	return t.updateRevision(ctx, e, number, `expected = $3`, expected)
}

// SetProcessed notes that every request up to the given number has been dealt with.
func (t *Tx) SetProcessed(ctx context.Context, e Environment, number int) error {
	return t.update(ctx, e, `resolved_revision = $2`, number)
}

// SetState stores how far a revision has come.
func (t *Tx) SetState(ctx context.Context, e Environment, number int, s engine.State) error {
	return t.updateRevision(ctx, e, number,
		`phase = $3, message = $4, finished_at = $5, ready_at = $6, progress = coalesce($7::json, '{}')`,
		s.Phase, s.Message, nullable(s.FinishedAt), nullable(s.ReadyAt), s.Nodes)
}

// SetCommit notes a revision's newest commit.
func (t *Tx) SetCommit(ctx context.Context, e Environment, number int, commit string) error {
	return t.updateRevision(ctx, e, number, `commit = $3`, commit)
}

// SetUndone notes that e's next revision undoes those after the given number, except for the kept ones
// and those that have yet to pass the gate.
func (t *Tx) SetUndone(ctx context.Context, e Environment, after int, kept []int) error {
	return t.exec(ctx, `
		UPDATE revisions SET undone_by = $2
		WHERE environment = $1 AND number > $3 AND number <= $5 AND restores = 0 AND undone_by = 0 AND phase <> 'Rejected'
			AND number <> ALL (coalesce($4::integer[], '{}'))`,
		e.UID, e.NextRevision(), after, kept, e.Passed().Latest)
}

// Findings reads what was wrong when a revision got its verdict.
func (t *Tx) Findings(ctx context.Context, e Environment, number int) ([]v1alpha1.Diagnosis, error) {
	findings, err := one(ctx, t, pgx.RowTo[[]v1alpha1.Diagnosis],
		`SELECT findings FROM revisions WHERE environment = $1 AND number = $2`, e.UID, number)
	for i := range findings {
		findings[i].Stored = true
	}
	return findings, err
}

// SetFindings stores them, if there are any. It leaves out the lines of a log, because viewers read what is stored.
func (t *Tx) SetFindings(ctx context.Context, e Environment, number int, findings []v1alpha1.Diagnosis) error {
	if len(findings) == 0 {
		return nil
	}
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Log = nil
	}
	return t.exec(ctx, `UPDATE revisions SET findings = $3 WHERE environment = $1 AND number = $2`, e.UID, number, findings)
}

// Lendable reads what an environment lends: that of the revision which runs, or is about to.
// Before any has passed the gate, it is that of the newest.
func (t *Tx) Lendable(ctx context.Context, tenant, name string) (model.Lendable, error) {
	return one(ctx, t, pgx.RowTo[model.Lendable], `
		SELECT offer FROM revisions JOIN environments ON uid = environment
		WHERE tenant = $1 AND name = $2 AND (number = active_revision OR number > resolved_revision) AND offer IS NOT NULL
		ORDER BY held, number DESC LIMIT 1`, tenant, name)
}

// Loan reads what a revision borrows. It is nil if that is nothing.
func (t *Tx) Loan(ctx context.Context, e Environment, number int) (*model.Loan, error) {
	return one(ctx, t, pgx.RowTo[*model.Loan], `SELECT loan FROM revisions WHERE environment = $1 AND number = $2`, e.UID, number)
}
