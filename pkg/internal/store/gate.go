package store

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
)

// gateChange names no real cluster, and so wakes no controller.
var gateChange = Change{Cluster: "(gates)"}

// ConcernsGates reports whether c may have given a gate something to do.
func (c Change) ConcernsGates() bool { return c.Concerns(gateChange.Cluster, "") }

// SetGating stores e's Gating. due is when to look at it again, unless a hold ends sooner, and may be zero.
func (t *Tx) SetGating(ctx context.Context, e Environment, due time.Time) error {
	due = gate.Earliest(due, e.Holds.NextEnd())
	unresolved := e.Held() && e.Gating.Waiting.Unresolved
	// A resume requests what is behind a suspension, and the end of a hotfix that waits stores this again.
	behind := e.Gating.Behind && e.Gating.Problem == "" && !e.Suspended() && !e.Gating.HotfixWaits()
	if !due.IsZero() || unresolved || behind {
		if err := t.notify(ctx, gateChange); err != nil {
			return err
		}
	}
	return t.updateAndWake(ctx, e, `gate = $2, waiting = $3, unresolved = $4, behind = $5, gate_due = $6`,
		e.Gating, e.Held(), unresolved, behind, nullable(due))
}

// DueGate is an environment whose gate has something ahead.
type DueGate struct {
	Tenant, Name string
	// Due may be zero.
	Due time.Time
	// Free is set once the revision that has overtaken other changes has its verdict.
	Free, Unresolved bool
}

// DueGates lists those of all tenants that are due by the given time, or have other work.
func (t *Tx) DueGates(ctx context.Context, by time.Time) ([]DueGate, error) {
	return all(ctx, t, byName[DueGate], `
		SELECT tenant, name, gate_due AS due, unresolved, behind AND phase <> $2 AS free
		FROM environments JOIN revisions ON (environment, number) = (uid, last_revision)
		WHERE (gate_due <= $1 OR unresolved OR behind) AND deleted_at IS NULL ORDER BY gate_due`, by, v1alpha1.PhaseProgressing)
}

// HeldEnvironments lists those of all tenants in which a revision waits at the gate.
func (t *Tx) HeldEnvironments(ctx context.Context) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`WHERE waiting AND deleted_at IS NULL ORDER BY tenant, name`)
}

// SetAwaiting stores what a held revision waits for, and its approvals.
func (t *Tx) SetAwaiting(ctx context.Context, e Environment, r Revision) error {
	return t.updateRevision(ctx, e, r.Number, `phase = $3, message = $4, approvals = $5`, r.Phase, r.Message, r.Given)
}

// Pass lets a held revision go, and starts its time.
func (t *Tx) Pass(ctx context.Context, e Environment, r Revision, now time.Time) error {
	return t.updateRevision(ctx, e, r.Number, `held = false, phase = $3, message = '', approvals = $4, passed_at = $5, deadline = $6`,
		v1alpha1.PhaseProgressing, r.Given, now, now.Add(r.Timeout()))
}

// EndHeld gives a held revision the phase that it keeps.
func (t *Tx) EndHeld(ctx context.Context, e Environment, number int, phase v1alpha1.Phase, message string) error {
	return t.updateRevision(ctx, e, number, `phase = $3, message = $4, finished_at = now()`, phase, message)
}

// PinHeld replaces the pins of a held revision, which has no plan yet.
func (t *Tx) PinHeld(ctx context.Context, e Environment, number int, pins []v1alpha1.Pin) error {
	return t.updateRevision(ctx, e, number, `pins = $3`, notNull(pins))
}
