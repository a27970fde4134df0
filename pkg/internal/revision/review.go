package revision

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Consent was given with an earlier request.
type Consent struct {
	// AllowReplace covers the loss of any component, but of no volume claim that was not Shown.
	AllowReplace bool
	Shown        []string
}

// Review is what a request that is not refused would do.
type Review struct {
	// Consent has the IDs of the losses, all of which have it.
	Consent []string
	Diff    func() Comparison
	// spares names the components that stay although the plan lacks them.
	spares []string
}

// Comparison is a diff with what it has compared, so that it can be rendered once the transaction has ended.
type Comparison struct {
	v1alpha1.Diff
	// From and To are the same, unless two environments are compared.
	From, To      store.Environment
	Before, After []engine.Node
	// Pending is set if After is what would be released next, on top of Before.
	Pending bool
	// Unverified names the components that have not been Ready since Before was written. The cluster may have an earlier state of them.
	Unverified []string
	// ByHand names those of which somebody has set an image.
	ByHand []string
}

// OnTopOf makes c that of a release which is still to come.
func (c Comparison) OnTopOf(inventory engine.Inventory, running contents.Contents) Comparison {
	c.Pending = true
	c.ByHand = running.ChangedByHand()
	for _, e := range inventory {
		if !e.UnverifiedSince.IsZero() || e.Pending != "" {
			c.Unverified = append(c.Unverified, e.Component)
		}
	}
	return c
}

// Review checks q, and stores nothing. Inputs that cannot be rendered are not refused, and their diff says why.
func (r Reviser) Review(ctx context.Context, q Request) (review Review, err error) {
	rendered, renderErr := q.Inputs.Render()
	// A loss that waits at the gate has been shown, and has its consent.
	if q.Restores == 0 && q.Cause != v1alpha1.CauseHotfix {
		q.Earlier.Shown = slices.Concat(q.Earlier.Shown, q.Env.Gating.Consent)
		if q.Env.Held() {
			q.Earlier.Shown = append(q.Earlier.Shown, q.Inputs.Last.Consent...)
		}
	}
	var inventory engine.Inventory
	var losses []string
	var running contents.Contents
	review.Diff = func() Comparison {
		d := diff.Release(inventory, rendered.Plan)
		d.Tenant = q.Env.Tenant
		d.Environment = q.Env.Name
		d.Suspended = !q.Env.Gate(q.Cause).Open()
		d.Losses = losses
		if renderErr != nil {
			d.Problem = renderErr.Error()
		}
		c := Comparison{Diff: d, From: q.Env, To: q.Env, Before: inventory.Nodes(), After: rendered.Plan.Nodes}
		return c.OnTopOf(inventory, running)
	}
	if renderErr != nil {
		return review, nil //nolint:nilerr // That revision fails alone.
	}
	if err := r.checkExposures(ctx, q.Env, q.Inputs, rendered.Plan); err != nil {
		return Review{}, err
	}
	if inventory, err = r.tx.Inventory(ctx, q.Env); err != nil {
		return Review{}, err
	}
	review.spares = q.Inputs.spares(rendered.Plan, inventory)
	rendered.Plan = rendered.Plan.SparingOnly(review.spares, inventory)
	running, err = resolve.Contents(ctx, r.tx, q.Env, q.Env.Active)
	if err != nil {
		return Review{}, err
	}
	conflicts, err := r.tx.ReleaseConflicts(ctx, q.Env, render.HelmReleases(rendered.Model))
	if err != nil {
		return Review{}, err
	}
	components := leftover.LedgerStatus.Get(q.Env.Status.Features).Losses(rendered.Plan, inventory, engine.Protection(q.protected()))
	claims := running.Losses(rendered.Plan, inventory)
	review.Consent, losses = slices.Concat(components, claims).Split()
	if problems := append(r.obstacles(q, rendered, inventory, conflicts), q.unconsented(components, claims)...); len(problems) > 0 {
		return Review{}, problems
	}
	return review, nil
}

// obstacles are the problems that no consent gets past.
func (r Reviser) obstacles(
	q Request, rendered Rendering, inventory engine.Inventory, conflicts []store.ReleaseConflict,
) (problems Problems) {
	refuse := func(format string, args ...any) { problems = problems.With(q.Inputs.Env.Problem("", format, args...)) }
	for _, conflict := range conflicts {
		refuse("Helm release %s belongs to %s; choose another releaseName or targetNamespace",
			conflict.Release, OwnerFor(q.Env.Tenant, conflict.Tenant, conflict.Environment))
	}
	for _, c := range rendered.Model.Components {
		if c.AWS != nil && !r.options.AWS {
			refuse("component %s needs AWS, which is off on this server; "+
				"disable the component, or start the server with OPERATOR_ADAPTERS_IAAS_AWS_ENABLED=true", c.Name)
		}
		if c.Served() && rendered.Model.ArtifactURL == "" {
			refuse("Flux pulls component %s from stackbridge, and cluster %s does not say where that is; "+
				"set the Cluster's spec.artifactURL, or for local the server's --artifact-url", c.Name, q.Env.Cluster)
		}
	}
	// What a rollback restores has run, and so has what the undoing of a rollout returns to.
	if q.Restores == 0 && !q.WayBack {
		for _, problem := range rendered.Model.Unanswerable {
			problems = problems.With(problem)
		}
	}
	if q.Restores == 0 {
		for _, problem := range render.Oversized(rendered.Plan, inventory) {
			refuse("%s", problem)
		}
	}
	if why := contents.UnprotectedStatus.Get(q.Env.Status.Features); why != "" && rendered.Plan.Disturbs(inventory) {
		refuse("%s", why)
	}
	return problems
}

// unconsented has a problem for each loss of a component or a volume claim that q's consent does not cover.
func (q Request) unconsented(components, claims engine.Losses) (problems Problems) {
	if q.Earlier.AllowReplace {
		components = nil
	}
	for _, loss := range slices.Concat(components, claims).Except(q.Earlier.Shown) {
		if !q.AllowReplace {
			problems = append(problems, Problem{q.Inputs.Env.Problem("", "%s; if that is meant, ", loss.Message), AllowReplace})
		}
	}
	return problems
}

// MostExposures bounds the problems of one environment, each of which costs a search of its documents.
const MostExposures = 20

// checkExposures refuses a revision that would commit a secret. It names where that is written, and never the value.
func (r Reviser) checkExposures(ctx context.Context, env store.Environment, in Inputs, plan engine.Plan) error {
	if in.Cluster.Spec.Git == nil {
		return nil
	}
	found, err := resolve.Exposures(ctx, r.tx, env, plan, in.JSON())
	if err != nil || len(found) == 0 {
		return err
	}
	var problems model.Problems
	for _, e := range found[:min(len(found), MostExposures)] {
		if problem := exposureProblem(env, in, e); !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	return problems
}

func exposureProblem(env store.Environment, in Inputs, e resolve.Exposure) v1alpha1.Problem {
	message := fmt.Sprintf("holds %s, which environment %s would commit to Git; %s", e.Kind, env.Name, e.Remedy())
	if problem, ok := model.ProblemAt(e.Value, e.Key(), message, &in.Env.Document, &in.Stack.Document); ok {
		return problem
	}
	// An expression has made it, or it comes from the Cluster or a lender.
	return in.Env.Problem("", "%s: %.300s: %s", e.Object, e.Field(), message)
}
