package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	maxReason = 500
	maxHolds  = 50
)

// Suspend keeps environments from getting revisions and repairs, and names them. A revision under way goes on to its verdict.
func (s *Session) Suspend(ctx context.Context, tenant string, request v1alpha1.SuspendRequest) ([]string, error) {
	if err := cmp.Or(s.need(v1alpha1.RoleDeployer, tenant), checkReason(request.Reason)); err != nil {
		return nil, err
	}
	return edit(ctx, s, tenant, func(tx *store.Tx) (names []string, err error) {
		envs, err := selected(ctx, tx, tenant, request.Selection)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			freeze := v1alpha1.Hold{Kind: v1alpha1.HoldFreeze, Reason: request.Reason, Selector: canonical(request.Selector)}
			if _, err := s.hold(ctx, tx, env, freeze); err != nil {
				return nil, err
			}
			names = append(names, env.Name)
		}
		return names, nil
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
	return tx.SetHolds(ctx, env, holds, env.Pending())
}

// Resume ends one hold of each environment. Where that was the last, it releases the documents if something else runs.
func (s *Session) Resume(ctx context.Context, tenant string, request v1alpha1.ResumeRequest) (v1alpha1.ChangeResult, error) {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	if request.Hold != 0 && len(request.Environments) != 1 {
		return v1alpha1.ChangeResult{}, fail(ErrInvalid, "each environment numbers its own holds, so name exactly one")
	}
	return s.change(ctx, tenant, request.ChangeOptions, func(r *reviser) (refs []v1alpha1.RevisionRef, err error) {
		envs, err := selected(ctx, r.tx, tenant, request.Selection)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			ref, err := r.resume(ctx, env, request)
			if err != nil {
				return nil, err
			}
			refs = append(refs, ref)
		}
		return refs, nil
	})
}

func (r *reviser) resume(ctx context.Context, env store.Environment, request v1alpha1.ResumeRequest) (none v1alpha1.RevisionRef, err error) {
	env, ended, err := r.endHold(ctx, env, request)
	if err != nil {
		return none, err
	}
	// To end a freeze is not to ask for what was rolled back, and another's rollback still holds that.
	asked := len(request.Environments) > 0 && !request.KeepAside && ended.Kind != v1alpha1.HoldFreeze
	back := asked && len(env.Holds.Of(v1alpha1.HoldRollback)) == 0
	ref := revisionRef(env, env.Requested, false)
	ref.Suspended = env.Pending()
	if ended.Kind != "" || back && (env.RolledBack() || len(aside.Stored.Get(env.Features).Fields) > 0) {
		if ref, err = r.release(ctx, env, back, ended.Kind == v1alpha1.HoldRollback); err != nil {
			return none, err
		}
	}
	if !asked {
		ref = orLatest(env, ref)
	}
	if len(env.Holds) > 0 {
		ref.Notice = strings.TrimSuffix("still "+env.Holds.String()+"; "+ref.Notice, "; ")
	}
	return ref, nil
}

// endHold returns env without the hold that is meant, and that one. It is zero if there is none.
func (r *reviser) endHold(ctx context.Context, env store.Environment, request v1alpha1.ResumeRequest) (_ store.Environment, none v1alpha1.Hold, err error) {
	by := r.session.caller.Name
	h, found := env.Holds.Meant(by, canonical(request.Selector))
	if request.Hold != 0 {
		i := slices.IndexFunc(env.Holds, func(h v1alpha1.Hold) bool { return h.Number == request.Hold })
		if i < 0 {
			return env, none, fail(ErrNotFound, "environment %s has no hold %d; %s lists its holds", env.Name, request.Hold, statusCommand(env))
		}
		h = env.Holds[i]
	} else if !found {
		return env, none, nil
	}
	var detail string
	if len(env.Holds) > 1 {
		detail = fmt.Sprintf("the %s %s", h.Kind, h)
	}
	if err := r.tx.Record(ctx, env.Event(by, "resume", detail)); err != nil {
		return env, none, err
	}
	env, err = r.tx.SetHolds(ctx, env, env.Holds.Without(h.Number), env.Pending())
	return env, h, err
}

// release proposes what has waited for a hold, with back also what is set aside. byHand is set if the hold was a rollback's.
func (r *reviser) release(ctx context.Context, env store.Environment, back, byHand bool) (none v1alpha1.RevisionRef, err error) {
	read := r.Inputs
	if back {
		read = r.WholeInputs
	}
	in, err := read(ctx, env)
	if err != nil {
		return none, err
	}
	if back && byHand {
		rollback, err := r.tx.Revision(ctx, env, env.Latest)
		if err != nil {
			return none, err
		}
		// No document holds a pin, so there is none in which to correct a bad one.
		in.Pins = slices.Concat(rollback.Pins, in.Pins)
		in.Aside.Returning = true
	}
	// Protection holds for the change that lifts it, too.
	in.protected = in.protected || in.Last.Protected
	// What has moved meanwhile goes out now, where it is seen, and not a moment later.
	if before := in.Pins; in.Env.Updates == v1alpha1.UpdatesAuto && env.Gate(v1alpha1.CauseResume).Open() {
		in.Pins = pins.Follow(before, pins.Except(pins.HeadsStatus.Get(env.Status.Features), in.Aside.Fields.Pins()))
		if in.Repinned(before) {
			return r.request(ctx, env, in, v1alpha1.CauseResume)
		}
	}
	return r.propose(ctx, env, in, v1alpha1.CauseResume)
}

func checkReason(reason string) error {
	if len(reason) > maxReason {
		return fail(ErrInvalid, "a reason has at most %d bytes", maxReason)
	}
	return nil
}

// checkGate refuses an environment that may not get a revision of the given cause now.
func checkGate(env store.Environment, cause v1alpha1.Cause) error {
	if gate := env.Gate(cause); !gate.Open() {
		return errHeld(env, gate.Message)
	}
	return nil
}

// checkNotFrozen refuses an environment that is frozen: suspended on purpose, and not only by a rollback.
func checkNotFrozen(env store.Environment) error {
	if len(env.Holds.Of(v1alpha1.HoldFreeze)) == 0 {
		return nil
	}
	return errHeld(env, env.Holds.String())
}

func errHeld(env store.Environment, state string) error {
	way := phrase.Command(env.Tenant, "resume", env.Name)
	if len(env.Holds.Of(v1alpha1.HoldRollback)) > 0 && len(aside.Stored.Get(env.Features).Fields) > 0 {
		way += " --keep-aside (without that flag, it brings back what was rolled back)"
	}
	return fail(ErrConflict, "environment %s is %s; first run: %s", env.Name, state, way)
}
