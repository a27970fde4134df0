package service

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Resolver has Flux look up references outside any revision.
type Resolver interface {
	// Resolve gives a pin for each reference of the plan that lacks one, and leads somewhere now.
	Resolve(ctx context.Context, env store.Environment, plan engine.Plan) []v1alpha1.Pin
}

// PinWaiting pins the new references of the revision that waits, so that a push after the review does not go out with it.
func (s *Session) PinWaiting(ctx context.Context, tenant, name string) error {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return err
	}
	return s.pinWaiting(ctx, tenant, name)
}

func (s *Session) pinWaiting(ctx context.Context, tenant, name string) error {
	var asked store.Environment
	rendered, err := view(ctx, s, func(tx *store.Tx) (_ revision.Rendering, err error) {
		if asked, err = undeleted(ctx, tx, tenant, name); err != nil {
			return revision.Rendering{}, err
		}
		return renderUnpinned(ctx, tx, asked)
	})
	if err != nil || rendered.Model == nil {
		return err
	}
	found := s.lookUp(ctx, asked, rendered)
	return public(s.edit(ctx, tenant, func(tx *store.Tx) error {
		env, err := environment(ctx, tx, tenant, name)
		if err != nil || env.UID != asked.UID || !env.Held() || env.Gating.Waiting.Digest != asked.Gating.Waiting.Digest {
			return err
		}
		return s.operation(tx).Keeper().Pin(ctx, env, found)
	}))
}

// renderUnpinned renders the revision that waits, if that can still get pins.
func renderUnpinned(ctx context.Context, tx *store.Tx, env store.Environment) (r revision.Rendering, _ error) {
	if !env.Held() || len(env.Gating.Waiting.Unpinned) == 0 {
		return r, nil
	}
	rev, in, err := tx.RevisionWithInputs(ctx, env, env.Latest)
	if err != nil || len(rev.Given) > 0 && !env.Gating.Waiting.Unresolved {
		return r, err
	}
	if r.Answers, err = tx.Answers(ctx, env.Tenant, env.Name, rev.Pins); err != nil {
		return r, err
	}
	if r.Model, err = resolve.Model(rev, in); err == nil {
		r.Plan, err = render.Pinned(r.Model, rev.Pins, r.Answers)
	}
	return r, err
}

// lookUp finds what it can. As in a release, a tag that runs already keeps its content, wherever it has moved since.
func (s *Session) lookUp(ctx context.Context, env store.Environment, rendered revision.Rendering) (found []v1alpha1.Pin) {
	if s.options.Resolver == nil {
		return nil
	}
	if env.Activated() {
		live, err := s.options.Clusters.Pins(ctx, env, rendered.Model)
		if err != nil {
			return nil
		}
		found = slices.DeleteFunc(live, func(pin v1alpha1.Pin) bool {
			return !pin.Exact || !slices.Contains(rendered.Plan.Unpinned(), pin.FloatingRef)
		})
	}
	return rendered.Model.PinsInUse(slices.Concat(found, s.options.Resolver.Resolve(ctx, env, rendered.Plan)))
}
