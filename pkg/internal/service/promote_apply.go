package service

import (
	"context"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/stages"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// putStages checks and stores which environment is promoted from which. It follows the documents, so their order does not matter.
func (a *applier) putStages(ctx context.Context, envs []*model.Environment) error {
	byTenant := map[string][]model.Stage{}
	var stored []model.Stage
	for _, e := range envs {
		if _, read := byTenant[e.Tenant]; !read {
			found, err := a.tx.Stages(ctx, e.Tenant)
			if err != nil {
				return err
			}
			byTenant[e.Tenant] = found
			stored = append(stored, found...)
		}
	}
	a.problems = a.problems.With(model.CheckStages(envs, stored)...)
	if len(a.problems) > 0 {
		return nil
	}
	for _, e := range envs {
		if err := a.putStage(ctx, e, byTenant[e.Tenant]); err != nil {
			return err
		}
	}
	return nil
}

// putStage takes a source that is missing, so that resources can be applied in any order, and a source can be made anew.
func (a *applier) putStage(ctx context.Context, e *model.Environment, stored []model.Stage) error {
	from := e.PromoteFrom.Environment
	names := mapped(stored, func(s model.Stage) string { return s.Name })
	if from != "" && !slices.Contains(names, from) {
		hint := ""
		// A suggestion could name an environment beyond a limited role's reach.
		if a.session.caller.Has(v1alpha1.RoleViewer, e.Tenant) {
			hint = model.Suggest(from, names)
		}
		a.notice(e, missingSource(from)+hint)
	}
	if a.request.DryRun {
		return nil
	}
	if slices.ContainsFunc(stored, func(s model.Stage) bool { return s.From == e.Name }) {
		if err := a.tx.AnnounceSource(ctx); err != nil {
			return err
		}
	}
	if from == "" && stored[slices.Index(names, e.Name)].From == "" {
		return nil
	}
	env, err := a.tx.Environment(ctx, e.Tenant, e.Name)
	if err != nil {
		return err
	}
	if from != "" && model.Overrides(env.Overrides).StackVersion(e.StackVersion) == 0 {
		a.notice(e, "without spec.stackVersion it gets each new version of the stack at once, until the first promotion pins it")
	}
	before := stages.Stored.Get(env.Features)
	if digestOf(before.Policy) == digestOf(e.PromoteFrom) {
		return nil
	}
	if err := a.tx.SetSource(ctx, env, from); err != nil {
		return err
	}
	return a.tx.SetPromotion(ctx, env, before.Applying(e.PromoteFrom))
}

// notice adds to what the result says of e's revision.
func (a *applier) notice(e *model.Environment, text string) {
	for i, ref := range a.result.Revisions {
		if ref.Tenant == e.Tenant && ref.Environment == e.Name {
			a.result.Revisions[i].Notice = strings.TrimSuffix(text+"; "+ref.Notice, "; ")
		}
	}
}

func missingSource(name string) string {
	return "nothing is promoted until environment " + name + " is applied, or spec.promoteFrom is corrected"
}

// notePromoted keeps promoteFrom from following a person's promotion with an older revision.
func (op operation) notePromoted(ctx context.Context, env store.Environment, cargo v1alpha1.Cargo) error {
	state := stages.Stored.Get(env.Features)
	if state.Status() == nil {
		return nil
	}
	return op.tx.SetPromotion(ctx, env, state.ByHand(cargo))
}
