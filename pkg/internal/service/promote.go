package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/tested"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Promote gives an environment the versions that another one runs, as overrides.
func (s *Session) Promote(
	ctx context.Context, tenant, name string, request v1alpha1.PromoteRequest,
) (result v1alpha1.PromoteResult, err error) {
	if err := cmp.Or(s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name), s.needFor(ctx, v1alpha1.RoleViewer, tenant, request.From)); err != nil {
		return result, err
	}
	request.DryRun = request.DryRun || request.WriteOut
	promote := func(op operation, env store.Environment) (none revision.Result, err error) {
		if request.From == name {
			return none, fail(ErrInvalid, "environment %s cannot be promoted to itself; name another", name)
		}
		if model.RefusesOverrides(env.Document) && !request.WriteOut {
			return none, refuseOverrides(env, "edit that, or print it with the promotion written in: "+
				phrase.Command(tenant, "promote", request.From, name, "-o yaml"))
		}
		if err := revision.CheckGate(env, v1alpha1.CausePromote); err != nil {
			return none, err
		}
		if result.Cargo, err = op.tested(ctx, request.From, env); err != nil {
			return none, err
		}
		p, err := op.preparePromotion(ctx, env, result.Cargo, v1alpha1.CausePromote)
		if err != nil {
			return none, err
		}
		var overrides model.Overrides
		if overrides, result.Left = p.overrides(); request.DryRun {
			if result.Document, result.Stale, err = op.writeOut(ctx, env, p); err != nil {
				return none, err
			}
		}
		loaded := env
		loaded.Overrides = overrides
		loaded, in, err := op.Promoted(ctx, loaded, result.Cargo)
		if err != nil {
			return none, err
		}
		in, _ = in.Taking(result.Cargo.Pins)
		expected, err := op.expectedImages(ctx, env, in, result.Cargo, request.AllowDifferences)
		if err != nil {
			return none, err
		}
		if err := op.StoreOverrides(ctx, env, overrides, v1alpha1.CausePromote); err != nil {
			return none, err
		}
		q := revision.Request{Env: loaded, Inputs: in, Cause: v1alpha1.CausePromote, AllowReplace: request.AllowReplace}
		ref, err := op.Propose(ctx, q)
		if err != nil {
			return none, err
		}
		ref = orLatest(env, ref)
		return ref, op.tx.SetExpected(ctx, env, ref.Revision, expected)
	}
	result.ChangeResult, err = s.changeOne(ctx, tenant, name, request.ChangeOptions, promote)
	if err != nil {
		return v1alpha1.PromoteResult{}, err
	}
	return result, nil
}

// tested gives what the named environment runs, if that is fit to be carried to one like to.
func (op operation) tested(ctx context.Context, name string, to store.Environment) (none v1alpha1.Cargo, err error) {
	from, err := undeleted(ctx, op.tx, to.Tenant, name)
	if err != nil {
		return none, err
	}
	if from.Stack != to.Stack {
		return none, fail(ErrConflict, "%s runs stack %s, and %s runs %s; promote between environments of one stack",
			name, from.Stack, to.Name, to.Stack)
	}
	rev, status, err := requested(ctx, op.tx, from)
	if err = cmp.Or(err, checkTested(status)); err != nil {
		return none, err
	}
	if rev.OwnStack {
		return none, fail(ErrConflict, "%s does not run all of version %d of the stack, because some of it is %s",
			name, rev.StackVersion, revision.AsideNotice(from, aside.Stored.Get(from.Features).Fields))
	}
	resolved, err := modelOf(ctx, op.tx, from, rev.Number)
	if err != nil {
		return none, err
	}
	in, err := op.InputsOf(ctx, from, rev.Number)
	if err != nil {
		return none, err
	}
	running, err := resolve.Contents(ctx, op.tx, from, rev.Number)
	if err != nil {
		return none, err
	}
	return v1alpha1.Cargo{
		StackVersion: rev.StackVersion, From: name, Revision: rev.Number,
		Parameters: in.Stack.Promoted(in.Env), Components: resolved.Pinned(rev.Pins).Versions(),
		Pins:   resolved.ExactPins(rev.Pins),
		Images: tested.Side{Model: resolved, Own: in.Stack.Unpromoted(in.Env)}.Images(running),
	}, nil
}

// requested reads env's requested revision, and its status.
func requested(ctx context.Context, tx *store.Tx, env store.Environment) (store.Revision, v1alpha1.EnvironmentStatus, error) {
	rev, err := tx.Revision(ctx, env, env.Requested)
	if err != nil {
		return rev, v1alpha1.EnvironmentStatus{}, err
	}
	cluster, err := tx.Cluster(ctx, env.Cluster)
	if err != nil {
		return rev, v1alpha1.EnvironmentStatus{}, err
	}
	status, err := statusOf(ctx, tx, env, rev, cluster, ofRevision)
	return rev, status, err
}

func checkTested(s v1alpha1.EnvironmentStatus) error {
	rule := "only what is Ready and Healthy is promoted; see: " + phrase.Command(s.Tenant, "status", s.Name)
	switch {
	case s.Rollback != nil:
		return fail(ErrConflict, "revision %d of %s was rolled back, and %s", s.RequestedRevision, s.Name, rule)
	case s.Phase != v1alpha1.PhaseReady:
		return fail(ErrConflict, "revision %d of %s is %s, and %s", s.RequestedRevision, s.Name, s.Phase, rule)
	case s.Health != v1alpha1.HealthHealthy:
		return fail(ErrConflict, "the health of %s is %s, and %s", s.Name, s.Health, rule)
	}
	return nil
}

// promotion is what is promoted, on its way into one environment.
type promotion struct {
	model.Alignment
	// general has the overrides that are not of components, the promoted ones among them.
	general model.Overrides
	sign    func(v1alpha1.Value, ...string) v1alpha1.Override
}

func ofComponent(o v1alpha1.Override) bool { return o.Path[0] == "components" }

// preparePromotion finds out what env's components would read by themselves, with the promoted version and parameters.
func (op operation) preparePromotion(
	ctx context.Context, env store.Environment, promoted v1alpha1.Cargo, cause v1alpha1.Cause,
) (p promotion, err error) {
	if cause == v1alpha1.CauseRollout && model.RefusesOverrides(env.Document) {
		return p, refuseOverrides(env, "edit that, and leave the environment out of the rollout")
	}
	p.sign = func(value v1alpha1.Value, path ...string) v1alpha1.Override {
		return op.Override(cause, value, path...)
	}
	p.Cargo = promoted
	p.Earlier = model.Overrides(env.Overrides).Where(ofComponent)
	p.general = slices.DeleteFunc(slices.Clone(env.Overrides), ofComponent)
	if len(p.Earlier) > 0 {
		// If it cannot be rendered, the promotion may be the cure.
		if _, p.Was, err = op.renderWith(ctx, env, p.general); err != nil && !revision.IsRefusal(err) {
			return p, err
		}
	}
	p.general = p.general.With(p.sign(v1alpha1.Value(strconv.Itoa(promoted.StackVersion)), "stackVersion"))
	for name, value := range promoted.Parameters {
		p.general = p.general.With(p.sign(value, "parameters", name))
	}
	_, p.Is, err = op.renderWith(ctx, env, p.general)
	return p, err
}

// overrides gives all that the environment is to have, and says what the promotion does not reach.
func (p promotion) overrides() (model.Overrides, []string) {
	components, left := p.Overrides()
	all := p.general
	for _, o := range components {
		// One that stays keeps its history.
		all = all.With(p.Earlier.Where(model.Overrides{o}.Has)...).With(p.sign(o.Value, o.Path...))
	}
	return all, left
}

// renderWith renders env with other overrides and with what is set aside, and stores nothing.
func (op operation) renderWith(
	ctx context.Context, env store.Environment, overrides model.Overrides,
) (*model.Environment, map[string]v1alpha1.ComponentVersion, error) {
	env.Overrides = overrides
	in, rendered, err := revision.Rendered(op.WholeInputs(ctx, env))
	if err != nil {
		return nil, nil, err
	}
	return in.Env, rendered.Model.Versions(), nil
}

// writeOut gives the document that does what p does. Applying it drops only the overrides whose
// field it changes, so it restates those of earlier promotions, and names any that are still in its way.
func (op operation) writeOut(ctx context.Context, env store.Environment, p promotion) (document v1alpha1.Value, stale []string, err error) {
	p.Restate = true
	overrides, _ := p.overrides()
	e, _, err := op.renderWith(ctx, env, overrides)
	if err != nil {
		return nil, nil, err
	}
	document = e.JSON()
	outlasting := model.Overrides(env.Overrides).UntouchedBy(env.Document, document)
	return document, mapped(outlasting.Where(func(o v1alpha1.Override) bool { return !overrides.Has(o) }), v1alpha1.Override.Field), nil
}
