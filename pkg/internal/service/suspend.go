package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const maxReason = 500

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
			if err := s.suspend(ctx, tx, env, request.Reason, false); err != nil {
				return nil, err
			}
			names = append(names, env.Name)
		}
		return names, nil
	})
}

// suspend gives an environment that is suspended already only a new reason, or makes a rollback's suspension a freeze.
func (s *Session) suspend(ctx context.Context, tx *store.Tx, env store.Environment, reason string, rollback bool) error {
	suspension := v1alpha1.Suspension{By: s.caller.Name, At: time.Now().UTC(), Reason: reason, Rollback: rollback}
	if was := env.Suspension; was != nil {
		suspension.Reason, suspension.Pending, suspension.Rollback = cmp.Or(reason, was.Reason), was.Pending, rollback && was.Rollback
		if suspension.Reason == was.Reason && suspension.Rollback == was.Rollback {
			return nil
		}
	}
	if err := tx.SetSuspension(ctx, env, &suspension); err != nil {
		return err
	}
	return tx.Record(ctx, env.Event(s.caller.Name, "suspend", reason))
}

// Resume ends suspensions, and releases each environment's documents where something else runs.
func (s *Session) Resume(ctx context.Context, tenant string, request v1alpha1.ResumeRequest) (v1alpha1.ChangeResult, error) {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	return s.change(ctx, tenant, request.ChangeOptions, func(r *reviser) (refs []v1alpha1.RevisionRef, err error) {
		envs, err := selected(ctx, r.tx, tenant, request.Selection)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			ref := revisionRef(env, env.Requested, false)
			if env.Suspension != nil {
				if ref, err = r.resume(ctx, env); err != nil {
					return nil, err
				}
			}
			refs = append(refs, ref)
		}
		return refs, nil
	})
}

func (r *reviser) resume(ctx context.Context, env store.Environment) (none v1alpha1.RevisionRef, err error) {
	env.Suspension = nil
	if err := r.tx.SetSuspension(ctx, env, nil); err != nil {
		return none, err
	}
	if err := r.tx.Record(ctx, env.Event(r.session.caller.Name, "resume", "")); err != nil {
		return none, err
	}
	in, err := r.storedInputs(ctx, env)
	if err != nil {
		return none, err
	}
	rollback, err := r.tx.Revision(ctx, env, env.Last)
	if err != nil {
		return none, err
	}
	byHand := rollback.Restores != 0 && !rollback.Sparing
	if byHand {
		// No document holds a pin, so there is none in which to correct a bad one.
		in.pins = slices.Concat(rollback.Pins, in.pins)
	}
	// What has moved meanwhile goes out now, where it is seen, and not a moment later.
	if in.env.Updates == v1alpha1.UpdatesAuto {
		in.pins = pins.Follow(in.pins, env.Standing.Heads)
	}
	// Protection holds for the change that lifts it, too.
	in.protected = in.protected || in.last.Protected
	if byHand || in.repinned() {
		return r.request(ctx, env, in, v1alpha1.CauseResume)
	}
	return r.propose(ctx, env, in, v1alpha1.CauseResume)
}

func checkReason(reason string) error {
	if len(reason) > maxReason {
		return fail(ErrInvalid, "a reason has at most %d bytes", maxReason)
	}
	return nil
}

// checkAwake refuses a suspended environment.
func checkAwake(env store.Environment) error {
	if env.Suspension == nil {
		return nil
	}
	return fail(ErrConflict, "environment %s is %s; first run: %s", env.Name, suspended(*env.Suspension), phrase.Command(env.Tenant, "resume", env.Name))
}

// checkThawed refuses an environment that is frozen: suspended on purpose, and not only by a rollback.
func checkThawed(env store.Environment) error {
	if env.Suspension != nil && env.Suspension.Rollback {
		return nil
	}
	return checkAwake(env)
}

func suspended(s v1alpha1.Suspension) string {
	if s.Reason == "" {
		return "suspended by " + s.By
	}
	return fmt.Sprintf("suspended by %s (%s)", s.By, s.Reason)
}
