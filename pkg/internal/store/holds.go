package store

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
)

// suspension is the stored form of an environment's holds. One without Holds is itself the only hold.
type suspension struct {
	v1alpha1.Suspension
	Holds gate.Holds `json:"holds,omitempty"`
}

func (e *Environment) suspend(s *suspension) {
	e.Suspension = nil
	e.Holds = nil
	if s == nil {
		return
	}
	e.Suspension = &s.Suspension
	e.Holds = s.Holds
	if len(s.Holds) > 0 {
		return
	}
	e.LastHold++
	h := v1alpha1.Hold{Number: e.LastHold, Kind: v1alpha1.HoldFreeze, By: s.By, At: s.At, Reason: s.Reason}
	if s.Rollback {
		h.Kind = v1alpha1.HoldRollback
	} else {
		h.Selector = v1alpha1.AnySelector
	}
	e.Holds = gate.Holds{h}
}

// Gate says whether e's holds let it get a revision of the given cause now. That may still have to wait.
func (e Environment) Gate(cause v1alpha1.Cause) gate.Result {
	return gate.Check(gate.Candidate{Cause: cause, Holds: e.Holds})
}

// Pending reports whether a stored change waits for e's holds to end.
func (e Environment) Pending() bool { return e.Suspension != nil && e.Suspension.Pending }

// WithPending returns e, which must be suspended, with or without a change that waits.
func (e Environment) WithPending(pending bool) Environment {
	e.Suspension = new(*e.Suspension)
	e.Suspension.Pending = pending
	return e
}

// SetHolds replaces e's holds, and stores whether e has a pending change. It returns e as it is then.
func (t *Tx) SetHolds(ctx context.Context, e Environment, holds gate.Holds) (Environment, error) {
	if len(holds) < len(e.Holds) && !e.ExpiresAt.IsZero() {
		if err := t.notify(ctx, expiryChange); err != nil {
			return e, err
		}
	}
	var s *suspension
	if len(holds) > 0 {
		// The first freeze sums them up, or else the first rollback.
		h := append(holds.Of(v1alpha1.HoldFreeze), holds...)[0]
		summary := v1alpha1.Suspension{
			By: h.By, At: h.At, Reason: h.Reason, Rollback: h.Kind == v1alpha1.HoldRollback,
			Pending: e.Pending(),
		}
		s = &suspension{summary, holds}
	}
	e.suspend(s)
	for _, h := range holds {
		e.LastHold = max(e.LastHold, h.Number)
	}
	if end := holds.NextEnd(); !end.IsZero() {
		if err := t.notify(ctx, gateChange); err != nil {
			return e, err
		}
	}
	return e, t.updateAndWake(ctx, e, `suspension = $2, last_hold = $3, gate_due = least(gate_due, $4)`,
		s, e.LastHold, nullable(holds.NextEnd()))
}
