package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const maxHolds = 50

// Suspend keeps environments from getting revisions and repairs, and names them. A revision under way goes on to its verdict.
func (s *Session) Suspend(ctx context.Context, tenant string, request v1alpha1.SuspendRequest) ([]string, error) {
	if err := cmp.Or(s.needPart(v1alpha1.RoleDeployer, tenant), checkReason(request.Reason)); err != nil {
		return nil, err
	}
	return edit(ctx, s.Because(request.Reason), tenant, func(tx *store.Tx) (names []string, err error) {
		if now := tx.Now(); !request.Until.IsZero() && (!request.Until.After(now) || request.Until.After(now.AddDate(1, 0, 0))) {
			return nil, fail(ErrInvalid, "a suspension can end by itself from now to a year ahead, and %s is not within that",
				request.Until.Format(time.RFC3339))
		}
		envs, err := s.selected(ctx, tx, tenant, request.Selection)
		if err != nil {
			return nil, err
		}
		freeze := v1alpha1.Hold{Kind: v1alpha1.HoldFreeze, Reason: tx.Origin().Reason, Selector: canonical(request.Selector)}
		freeze.Until = request.Until.UTC()
		return tryMapped(envs, func(env store.Environment) (string, error) {
			_, err := s.hold(ctx, tx, env, freeze)
			return env.Name, err
		})
	})
}

// canonical spells a selector that has been checked in one way.
func canonical(selector string) string {
	parsed, _ := parseSelector(selector)
	return parsed.String()
}

// hold adds one of the caller's to env's holds, and returns env with that.
func (s *Session) hold(ctx context.Context, tx *store.Tx, env store.Environment, h v1alpha1.Hold) (store.Environment, error) {
	h.Number = env.LastHold + 1
	h.By = s.caller.Name
	h.At = time.Now().UTC()
	holds := env.Holds.With(h)
	switch {
	case slices.Equal(holds, env.Holds):
		return env, nil
	case len(holds) > maxHolds && h.Kind == v1alpha1.HoldFreeze:
		return env, fail(ErrConflict, "environment %s has %d holds already; %s lists them", env.Name, len(env.Holds), statusCommand(env))
	}
	if err := tx.Record(ctx, env.Event(s.caller.Name, "suspend", h.Reason)); err != nil {
		return env, err
	}
	return tx.SetHolds(ctx, env, holds)
}

// Resume ends one hold of each environment. Where that was the last, it releases the documents if something else runs.
func (s *Session) Resume(ctx context.Context, tenant string, request v1alpha1.ResumeRequest) (v1alpha1.ChangeResult, error) {
	if err := s.needPart(v1alpha1.RoleDeployer, tenant); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	if request.Hold != 0 && len(request.Environments) != 1 {
		return v1alpha1.ChangeResult{}, fail(ErrInvalid, "each environment numbers its own holds, so name exactly one")
	}
	return s.change(ctx, tenant, request.ChangeOptions, func(op operation) ([]revision.Result, error) {
		envs, err := s.selected(ctx, op.tx, tenant, request.Selection)
		if err != nil {
			return nil, err
		}
		return tryMapped(envs, func(env store.Environment) (revision.Result, error) { return op.resume(ctx, env, request) })
	})
}

func (op operation) resume(ctx context.Context, env store.Environment, request v1alpha1.ResumeRequest) (none revision.Result, err error) {
	if env, err = op.withoutUnfit(ctx, env); err != nil {
		return none, err
	}
	env, ended, err := op.endHold(ctx, env, request)
	if err != nil {
		return none, err
	}
	// To end a freeze is not to ask for what was rolled back, and another's rollback still holds that.
	asked := len(request.Environments) > 0 && !request.KeepAside && ended.Kind != v1alpha1.HoldFreeze
	scope := keepAside
	if asked && len(env.Holds.Of(v1alpha1.HoldRollback)) == 0 {
		scope = returnAside
		if ended.Kind == v1alpha1.HoldRollback {
			scope = endRollback
		}
	}
	ref := revision.Result{RevisionRef: revision.Ref(env, env.Requested)}
	ref.Suspended = env.Pending()
	if ended.Kind != "" || scope != keepAside && (env.RolledBack() || len(aside.Stored.Get(env.Features).Fields) > 0) {
		if ref, err = op.release(ctx, env, scope, request.ChangeOptions); err != nil {
			return none, err
		}
	}
	if !asked {
		ref = orLatest(env, ref)
	}
	if len(env.Holds) > 0 {
		ref.Notice = phrase.Sentences("still "+env.Holds.String(), ref.Notice)
	}
	return ref, nil
}

// endHold returns env without the hold that is meant, and that one. It is zero if there is none.
func (op operation) endHold(
	ctx context.Context, env store.Environment, request v1alpha1.ResumeRequest,
) (_ store.Environment, none v1alpha1.Hold, err error) {
	by := op.session.caller.Name
	h, found := env.Holds.Meant(by, canonical(request.Selector))
	if request.Hold != 0 {
		i := slices.IndexFunc(env.Holds, func(h v1alpha1.Hold) bool { return h.Number == request.Hold })
		if i < 0 {
			return env, none, fail(ErrNotFound, "environment %s has no hold %d; %s lists its holds",
				env.Name, request.Hold, statusCommand(env))
		}
		h = env.Holds[i]
	} else if !found {
		return env, none, nil
	}
	var detail string
	if len(env.Holds) > 1 {
		detail = fmt.Sprintf("the %s %s", h.Kind, h)
	}
	if err := op.tx.Record(ctx, env.Event(by, "resume", detail)); err != nil {
		return env, none, err
	}
	env, err = op.tx.SetHolds(ctx, env, env.Holds.Without(h.Number))
	return env, h, err
}

// resumeScope says what a resume does with what a rollback has set aside.
type resumeScope int

const (
	keepAside resumeScope = iota
	returnAside
	// endRollback is returnAside where the hold that has ended was that of a user's rollback.
	endRollback
)

// release proposes what has waited for a hold.
func (op operation) release(
	ctx context.Context, env store.Environment, scope resumeScope, options v1alpha1.ChangeOptions,
) (none revision.Result, err error) {
	read := op.WholeInputs
	if scope == keepAside {
		read = op.Inputs
	}
	in, err := read(ctx, env)
	if err != nil {
		return none, err
	}
	if scope == endRollback {
		rollback, err := op.tx.Revision(ctx, env, env.Latest)
		if err != nil {
			return none, err
		}
		returning := in.Aside
		returning.Returning = true
		// No document holds a pin, so there is none in which to correct a bad one.
		in = in.WithPins(slices.Concat(env.Gating.Pins, rollback.Pins, in.Pins)).WithAside(returning)
	}
	request := op.Propose
	// What has moved meanwhile goes out now, where it is seen, and not a moment later.
	if before := in.Pins; in.Env.Updates == v1alpha1.UpdatesAuto && env.Gate(v1alpha1.CauseResume).Open() && !env.Gating.HotfixWaits() {
		in = in.WithPins(pins.Follow(before, pins.Except(pins.HeadsStatus.Get(env.Status.Features), in.Aside.Fields.Pins())))
		if in.Repinned(before) {
			request = op.Submit
		}
	}
	return request(ctx, revision.Request{
		Env: env, Inputs: in, Cause: v1alpha1.CauseResume, WasProtected: in.Last.Protected, AllowReplace: options.AllowReplace,
		Relayed: scope == keepAside || len(in.Undone.Fields) == 0,
	})
}
