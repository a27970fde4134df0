package revision

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Controller is who the server is in the event log. It is nobody's change that it passes on.
const Controller = "controller"

// Keeper keeps the gates within one edit. Every revision is stored through it, by the service and by the reconciler.
type Keeper struct {
	Tx *store.Tx
	// Targets name the outboxes that notifications are put in.
	Targets []string
}

// Entry is a revision on its way to the gate. Its Authors are only those who have just asked.
type Entry struct {
	store.Revision
	Documents store.Inputs
	// Whole is set if it has every stored change. The reconciler's requests build on an earlier revision instead.
	Whole bool
	// Overtakes is set for a hotfix that leaves stored changes behind.
	Overtakes bool
	// WayBack lets it pass as a rollback would, if it asks for what that would restore.
	WayBack bool
}

// Enter stores env's next revision, which goes or waits, and supersedes the one that has waited until now.
func (k Keeper) Enter(ctx context.Context, env store.Environment, e Entry) (none store.Revision, err error) {
	waiting, err := k.waiting(ctx, env)
	if err != nil {
		return none, err
	}
	before, was := env.Passed(), env.Gating
	e.Number = env.NextRevision()
	env.Gating, e.Revision = inherit(was, waiting, e)

	var met encounter
	if was.Rules.Any() && e.Cause != v1alpha1.CauseRollback {
		if met, e.Revision, err = k.meet(ctx, env, e, waiting); err != nil {
			return none, err
		}
	}
	if e.Cause == v1alpha1.CauseAdopt && !met.Open() {
		return none, Refuse(ErrConflict, "environment %s cannot adopt now, because its revision %s; see: %s",
			env.Name, met.Message, phrase.Command(env.Tenant, "status", env.Name))
	}
	if waiting.Held {
		err := k.Tx.EndHeld(ctx, env, waiting.Number, v1alpha1.PhaseSuperseded, fmt.Sprintf("superseded by revision %d", e.Number))
		if err != nil {
			return none, err
		}
	}
	e.Phase = met.Phase
	e.Message = met.Message
	e.Held = !met.Open()
	// What has waited is only stored again, so a rollback follows the request before that.
	env.Requested = before.Requested
	if _, err := k.Tx.Request(ctx, env, e.Revision, e.Documents); err != nil {
		return none, err
	}
	env.Latest = e.Number
	// An environment without a gate has nothing to note.
	if reflect.ValueOf(was).IsZero() && !env.Gating.Behind {
		return e.Revision, nil
	}
	return e.Revision, k.note(ctx, env, e.Revision, met, before)
}

// waiting reads the revision that waits in env, with only the pins that it has beyond what runs. It is zero if none does.
func (k Keeper) waiting(ctx context.Context, env store.Environment) (r store.Revision, err error) {
	if !env.Held() {
		return r, nil
	}
	if r, err = k.Tx.Revision(ctx, env, env.Latest); err != nil || env.Running() == 0 {
		return r, err
	}
	running, err := k.Tx.Revision(ctx, env, env.Running())
	r.Pins = slices.DeleteFunc(r.Pins, func(pin v1alpha1.Pin) bool { return pins.Has(running.Pins, pin) })
	return r, err
}

// inherit gives e what belongs to the changes in it: their authors, their consent and the rules that they ask for.
// What belongs to changes that e leaves behind goes to the state, for the revision that will have them.
func inherit(s gate.State, waiting store.Revision, e Entry) (gate.State, store.Revision) {
	r := e.Revision
	r.Authors = slices.DeleteFunc(gate.Authors{}.With(r.Authors...), func(p gate.Person) bool { return p[0] == Controller })
	if e.Cause == v1alpha1.CauseHotfix || e.Cause == v1alpha1.CauseRollback {
		s.Behind = s.Behind || e.Overtakes || waiting.Held && e.Cause == v1alpha1.CauseRollback
		if s.Behind {
			s = leaving(s, waiting)
		}
		if s.Behind && waiting.Held && waiting.Cause != v1alpha1.CauseHotfix {
			s.Overtaken = waiting.Number
			s.Pins = waiting.Pins
		}
		return s, r
	}
	r.Authors = waiting.Authors.With(r.Authors...)
	r.Consent = union(r.Consent, waiting.Consent)
	r.Rules = waiting.Rules
	if e.Whole {
		r.Authors = s.Authors.With(r.Authors...)
		r.Consent = union(r.Consent, s.Consent)
		r.Rules = s.Wanted
		s = s.Requesting()
	}
	return s, r
}

// leaving returns s once the changes of a revision that has not passed are only stored again.
func leaving(s gate.State, r store.Revision) gate.State {
	s.Authors = s.Authors.With(r.Authors...)
	s.Consent = union(s.Consent, r.Consent)
	return s
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// note stores what the gate has made of a new revision, and tells those who can let it go.
func (k Keeper) note(ctx context.Context, env store.Environment, r store.Revision, met encounter, before gate.Passed) error {
	switch {
	case met.Open():
		env.Gating = env.Gating.Passing(r.Rules)
	case met.Phase == v1alpha1.PhaseFailed:
		env.Gating = leaving(env.Gating, r)
		env.Gating.Before = &before
		env.Gating.Waiting = nil
		if err := k.Tx.EndHeld(ctx, env, r.Number, r.Phase, r.Message); err != nil {
			return err
		}
	default:
		env.Gating.Before = &before
		env.Gating.Waiting = &met.Waiting
	}
	if env.Gating.Behind && env.Suspended() {
		if _, err := k.Tx.SetHolds(ctx, env.WithPending(true), env.Holds); err != nil {
			return err
		}
	}
	if err := k.announcePhase(ctx, env, r); err != nil {
		return err
	}
	return k.save(ctx, env, met.Result)
}

// Check says what r, which waits in env, still waits for.
func Check(env store.Environment, r store.Revision, now time.Time) gate.Result {
	return gate.Check(candidate(env, r, now))
}

func candidate(env store.Environment, r store.Revision, now time.Time) gate.Candidate {
	return gate.Candidate{
		Cause: r.Cause, Holds: env.Holds, Rules: env.Gating.Rules, Approvals: len(r.Given), Paused: env.Gating.Paused, Now: now,
	}
}

// Advance lets the revision that waits go, if it may now. It stores env's Gating, and says what is still awaited.
func (k Keeper) Advance(ctx context.Context, env store.Environment) (none gate.Result, err error) {
	if !env.Held() {
		return none, k.save(ctx, env, none)
	}
	r, err := k.Tx.Revision(ctx, env, env.Latest)
	if err != nil {
		return none, err
	}
	return k.advance(ctx, env, r)
}

func (k Keeper) advance(ctx context.Context, env store.Environment, r store.Revision) (gate.Result, error) {
	result := Check(env, r, k.Tx.Now())
	if result.Open() {
		env.Gating = env.Gating.Passing(r.Rules)
		if err := k.Tx.Pass(ctx, env, r, time.Now()); err != nil {
			return result, err
		}
		if err := k.Tx.Record(ctx, env.Event(Controller, "pass", fmt.Sprint("revision ", r.Number))); err != nil {
			return result, err
		}
		return result, k.save(ctx, env, result)
	}
	// A suspension shows in the status, and leaves the revision's own phase.
	had := r.Phase
	if result.Phase.AtGate() {
		r.Phase = result.Phase
		r.Message = result.Message
	}
	if err := k.Tx.SetAwaiting(ctx, env, r); err != nil {
		return result, err
	}
	if r.Phase != had {
		if err := k.announcePhase(ctx, env, r); err != nil {
			return result, err
		}
	}
	return result, k.save(ctx, env, result)
}

// recheck is the longest wait for a window without another look, in case none was in sight.
const recheck = 24 * time.Hour

func (k Keeper) save(ctx context.Context, env store.Environment, result gate.Result) error {
	due := result.Due
	if result.Phase == v1alpha1.PhaseAwaitingWindow {
		due = gate.Earliest(due, k.Tx.Now().Add(recheck))
	}
	return k.Tx.SetGating(ctx, env, due)
}

// announcePhase tells of a revision that does not go.
func (k Keeper) announcePhase(ctx context.Context, env store.Environment, r store.Revision) error {
	switch r.Phase {
	case v1alpha1.PhaseAwaitingApproval:
		return k.announce(ctx, env, r, v1alpha1.NotificationAwaitingApproval, r.Message,
			"to review it, run: "+phrase.Command(env.Tenant, "approve", env.Name, "--revision", r.Number))
	case v1alpha1.PhaseAwaitingWindow:
		return k.announce(ctx, env, r, v1alpha1.NotificationAwaitingWindow, r.Message, "")
	case v1alpha1.PhaseFailed:
		return k.announce(ctx, env, r, v1alpha1.NotificationFailed, "failed", r.Message)
	default:
		return nil
	}
}

func (k Keeper) announce(
	ctx context.Context, env store.Environment, r store.Revision, kind v1alpha1.NotificationType, words, message string,
) error {
	return k.Tx.Announce(ctx, env, r, store.News{Type: kind, Summary: fmt.Sprintf("revision %d %s", r.Number, words), Message: message},
		k.Targets)
}
