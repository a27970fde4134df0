package service

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Resolver has Flux look up references outside any revision.
type Resolver interface {
	// Resolve gives a pin for each reference of the plan that lacks one, and leads somewhere now.
	Resolve(ctx context.Context, env store.Environment, plan engine.Plan) []v1alpha1.Pin
}

// pinWaiting pins the new references of the revision that waits, so that a push after the review does not go out with it.
func (s *Session) pinWaiting(ctx context.Context, tenant, name string) error {
	var asked store.Environment
	plan, err := view(ctx, s, func(tx *store.Tx) (none *engine.Plan, err error) {
		if asked, err = undeleted(ctx, tx, tenant, name); err != nil || !asked.Held() || len(asked.Gating.Waiting.Unpinned) == 0 {
			return nil, err
		}
		rev, in, err := tx.RevisionWithInputs(ctx, asked, asked.Latest)
		if err != nil {
			return nil, err
		}
		if in.Answers, err = tx.Answers(ctx, tenant, name, rev.Pins); err != nil {
			return nil, err
		}
		plan, err := resolve.Plan(rev, in)
		return &plan, err
	})
	if err != nil || plan == nil {
		return err
	}
	var found []v1alpha1.Pin
	if s.options.Resolver != nil {
		found = s.options.Resolver.Resolve(ctx, asked, *plan)
	}
	return public(s.edit(ctx, tenant, func(tx *store.Tx) error {
		env, err := environment(ctx, tx, tenant, name)
		if err != nil || env.UID != asked.UID || !env.Held() || env.Gating.Waiting.Digest != asked.Gating.Waiting.Digest {
			return err
		}
		return s.operation(tx).Keeper().Pin(ctx, env, found)
	}))
}

// PinWaiting is the gate controller's way to [Session.pinWaiting].
func (s *Session) PinWaiting(ctx context.Context, tenant, name string) error {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return err
	}
	return s.pinWaiting(ctx, tenant, name)
}
