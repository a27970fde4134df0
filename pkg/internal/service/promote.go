package service

import (
	"cmp"
	"context"
	"fmt"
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

// Promote gives an environment the versions that another one runs, or ran, as overrides.
func (s *Session) Promote(
	ctx context.Context, tenant, name string, request v1alpha1.PromoteRequest,
) (result v1alpha1.PromoteResult, err error) {
	err = cmp.Or(s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name), s.needFor(ctx, v1alpha1.RoleViewer, tenant, request.From))
	if err != nil {
		return result, err
	}
	request.DryRun = request.DryRun || request.WriteOut
	promote := func(op operation, env store.Environment) (none revision.Result, err error) {
		if err := checkPromotable(env, request); err != nil {
			return none, err
		}
		if result.Cargo, err = op.tested(ctx, request.From, request.Revision, env); err != nil {
			return none, err
		}
		if len(request.Only) > 0 {
			if result.Cargo, err = op.narrowed(ctx, env, result.Cargo, request.Only); err != nil {
				return none, err
			}
		}
		p, err := op.preparePromotion(ctx, env, result.Cargo, v1alpha1.CausePromote)
		if err != nil {
			return none, err
		}
		if result.Hotfixes, err = op.undoneHotfixes(ctx, env, p); err != nil {
			return none, err
		}
		if len(result.Hotfixes) > 0 && !request.UndoHotfix && !request.WriteOut {
			return none, refuseUndoing(env, result.Cargo, result.Hotfixes)
		}
		result.Pinned = p.pins
		if _, result.Left = p.overrides(); request.DryRun {
			if result.Document, result.Stale, err = op.writeOut(ctx, env, p); err != nil {
				return none, err
			}
		}
		d, err := op.prepareDelivery(ctx, env, p, request.AllowDifferences)
		if err != nil {
			return none, err
		}
		d.AllowReplace = request.AllowReplace
		ref, err := op.deliver(ctx, env, d)
		if err != nil {
			return none, err
		}
		return ref, op.notePromoted(ctx, env, result.Cargo)
	}
	result.ChangeResult, err = s.changeOne(ctx, tenant, name, request.ChangeOptions, promote)
	if err != nil {
		return v1alpha1.PromoteResult{}, err
	}
	return result, nil
}

func checkPromotable(env store.Environment, request v1alpha1.PromoteRequest) error {
	switch {
	case request.From == env.Name:
		return fail(ErrInvalid, "environment %s cannot be promoted to itself; name another", env.Name)
	case request.Revision < 0:
		return fail(ErrInvalid, "the revision must be a number from 1")
	case model.RefusesOverrides(env.Document) && !request.WriteOut:
		return refuseOverrides(env, "edit that, or print it with the promotion written in: "+
			phrase.Command(env.Tenant, "promote", request.From, env.Name, "-o yaml"))
	}
	return revision.CheckGate(env, v1alpha1.CausePromote)
}

// delivery is the request of a promotion, whose Env has the new overrides.
type delivery struct {
	revision.Request
	expected tested.Expectation
}

// prepareDelivery refuses a promotion with which env would not run what was tested. It stores nothing.
func (op operation) prepareDelivery(ctx context.Context, env store.Environment, p promotion, allowed []string) (d delivery, err error) {
	d.Cause = v1alpha1.CausePromote
	if d.Env, d.Inputs, err = op.proposed(ctx, env, p); err != nil {
		return d, err
	}
	d.expected, err = op.expectedImages(ctx, env, d.Inputs, p.Cargo, allowed)
	return d, err
}

// proposed gives env with p's overrides, and the inputs of the revision that p requests.
func (op operation) proposed(ctx context.Context, env store.Environment, p promotion) (store.Environment, revision.Inputs, error) {
	env.Overrides, _ = p.overrides()
	env, in, err := op.Promoted(ctx, env, p.Cargo)
	if err == nil {
		in, _ = in.Taking(p.Cargo.Pins)
	}
	return env, in, err
}

func (op operation) deliver(ctx context.Context, env store.Environment, d delivery) (none revision.Result, err error) {
	if err := op.StoreOverrides(ctx, env, d.Env.Overrides, v1alpha1.CausePromote); err != nil {
		return none, err
	}
	ref, err := op.Propose(ctx, d.Request)
	if err != nil {
		return none, err
	}
	ref = orLatest(env, ref)
	return ref, op.tx.SetExpected(ctx, env, ref.Revision, d.expected)
}

// tested gives what a revision of the named environment ran, if that is fit to be carried to one like to. Revision 0 is the newest.
func (op operation) tested(ctx context.Context, name string, number int, to store.Environment) (none v1alpha1.Cargo, err error) {
	from, err := undeleted(ctx, op.tx, to.Tenant, name)
	if err != nil {
		return none, err
	}
	if from.Stack != to.Stack {
		return none, fail(ErrConflict, "%s runs stack %s, and %s runs %s; promote between environments of one stack",
			name, from.Stack, to.Name, to.Stack)
	}
	rev, status, err := requested(ctx, op.tx, from)
	switch {
	case err != nil:
	case number == 0:
		err = checkTested(status)
	default:
		if rev, err = revisionOf(ctx, op.tx, from, number); err == nil {
			err = checkWasTested(from, rev, status.Health)
		}
	}
	if err != nil {
		return none, err
	}
	cargo, err := op.cargoOf(ctx, from, rev)
	if err == nil {
		err = op.checkUnmasked(ctx, from, cargo)
	}
	if err != nil {
		return none, err
	}
	return cargo, nil
}

// cargoOf gives what a revision that was Ready has to carry.
func (op operation) cargoOf(ctx context.Context, from store.Environment, rev store.Revision) (none v1alpha1.Cargo, err error) {
	if rev.OwnStack {
		notice := revision.AsideNotice(from, aside.Stored.Get(from.Features).Fields)
		return none, fail(ErrConflict, "revision %d of %s does not run all of version %d of the stack, because some of it is %s",
			rev.Number, from.Name, rev.StackVersion, cmp.Or(notice, "set aside there; promote a later one"))
	}
	cargo, side, err := carriedBy(ctx, op.tx, from, rev)
	if err != nil {
		return none, err
	}
	running, err := resolve.Contents(ctx, op.tx, from, rev.Number)
	cargo.Images = side.Images(running)
	return cargo, err
}

// carriedBy reads the cargo of any revision from its documents, and so without its images.
func carriedBy(
	ctx context.Context, tx *store.Tx, env store.Environment, rev store.Revision,
) (cargo v1alpha1.Cargo, side tested.Side, err error) {
	documents, err := tx.Inputs(ctx, env, rev.Number)
	if err != nil {
		return cargo, side, err
	}
	if side.Model, err = resolve.Model(rev, documents); err != nil {
		return cargo, side, err
	}
	stack, e, err := parsed(documents)
	if err != nil {
		return cargo, side, err
	}
	side.Own = stack.Unpromoted(e)
	return v1alpha1.Cargo{
		StackVersion: rev.StackVersion, From: env.Name, Revision: rev.Number,
		Parameters: stack.Promoted(e), Components: side.Model.Pinned(rev.Pins).Versions(), Pins: side.Model.ExactPins(rev.Pins),
	}, side, nil
}

func parsed(documents store.Inputs) (*model.Stack, *model.Environment, error) {
	stack, err := resolve.Stack(documents.Stack)
	if err != nil {
		return nil, nil, err
	}
	e, err := resolve.Environment(documents.Environment)
	return stack, e, err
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

// checkWasTested is checkTested for a revision that is named. The health counts only against the one that runs.
func checkWasTested(from store.Environment, rev store.Revision, health v1alpha1.Health) error {
	var fault string
	switch {
	case rev.Restores != 0:
		fault = fmt.Sprintf("is a rollback to revision %d", rev.Restores)
	case rev.UndoneBy != 0:
		fault = "was rolled back"
	case rev.ReadyAt.IsZero():
		fault = fmt.Sprintf("is %s, and has never been Ready", rev.Phase)
	case from.IsActive(rev) && health == v1alpha1.HealthDegraded:
		fault = "is Degraded now"
	default:
		return nil
	}
	return fail(ErrConflict, "revision %d of %s %s; name one that was Ready and stayed, see: %s",
		rev.Number, from.Name, fault, phrase.Command(from.Tenant, "history", from.Name))
}

// promotion is what is promoted, on its way into one environment.
type promotion struct {
	model.Alignment
	// general has the overrides that are not of components, with one for each promoted field, needed or not.
	general model.Overrides
	sign    func(v1alpha1.Value, ...string) v1alpha1.Override
	// document is the environment's, without overrides, and stack the version that it is to run.
	document *model.Environment
	stack    *model.Stack
	// pins is set if it has followed the newest version until now.
	pins bool
}

func ofComponent(o v1alpha1.Override) bool { return o.Path[0] == "components" }

func ofParameter(o v1alpha1.Override) bool { return o.Path[0] == "parameters" }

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
	// What was tested is compared with what would really run. A bare version meets the documents as they are stored.
	before := inputsOf(op.WholeInputs)
	after := before
	if promoted.From != "" {
		before = op.Inputs
		after = op.carrying(promoted)
	}
	if len(p.Earlier) > 0 {
		// If it cannot be rendered, the promotion may be the cure.
		if p.Was, err = before.versions(ctx, env, p.general); err != nil {
			return p, err
		}
	}
	if p.document, err = resolve.Environment(env.Document); err != nil {
		return p, err
	}
	if promoted.StackVersion != 0 {
		p.pins = p.general.StackVersion(p.document.StackVersion) == 0
		p.general = p.general.With(p.sign(v1alpha1.Value(strconv.Itoa(promoted.StackVersion)), "stackVersion"))
	}
	for name, value := range promoted.Parameters {
		p.general = p.general.With(p.sign(value, "parameters", name))
	}
	in, rendered, err := after.render(ctx, env, p.general)
	if err != nil {
		return p, err
	}
	p.stack = in.Stack.Stack
	p.Is = rendered.Model.Versions()
	return p, nil
}

// overrides gives all that the environment is to have, and says what the promotion does not reach.
func (p promotion) overrides() (model.Overrides, []string) {
	all, left := p.spelledOut()
	return all.Needed(p.document, p.stack, p.Cargo), left
}

// spelledOut is overrides with those of promoted fields that make no difference.
func (p promotion) spelledOut() (model.Overrides, []string) {
	components, left := p.Overrides()
	all := p.general
	for _, o := range components {
		// One that stays keeps its history.
		all = all.With(p.Earlier.Where(model.Overrides{o}.Has)...).With(p.sign(o.Value, o.Path...))
	}
	return all, left
}

// inputsOf is a way to read an environment's inputs. The ways differ in how much they bring back of what is set aside.
type inputsOf func(context.Context, store.Environment) (revision.Inputs, error)

// carrying brings back what cargo needs, even where a promotion would be refused for that.
func (op operation) carrying(cargo v1alpha1.Cargo) inputsOf {
	return func(ctx context.Context, env store.Environment) (revision.Inputs, error) {
		state, err := resolve.Aside(ctx, op.tx, env)
		if err != nil {
			return revision.Inputs{}, err
		}
		if len(state.Fields) > 0 {
			aside.Stored.Set(&env.Features, state.WithCargo(cargo))
		}
		return op.Inputs(ctx, env)
	}
}

// render renders env with other overrides, and stores nothing.
func (read inputsOf) render(
	ctx context.Context, env store.Environment, overrides model.Overrides,
) (revision.Inputs, revision.Rendering, error) {
	env.Overrides = overrides
	return revision.Rendered(read(ctx, env))
}

// versions says what env's components would read with other overrides. It is nil if those cannot be rendered.
func (read inputsOf) versions(
	ctx context.Context, env store.Environment, overrides model.Overrides,
) (map[string]v1alpha1.ComponentVersion, error) {
	_, rendered, err := read.render(ctx, env, overrides)
	if err != nil {
		return nil, unlessRefusal(err)
	}
	return rendered.Model.Versions(), nil
}

func unlessRefusal(err error) error {
	if revision.IsRefusal(err) {
		return nil
	}
	return err
}

// writeOut gives the document that does what p does. Applying it drops only the overrides whose
// field it changes, so it restates those of earlier promotions, and names any that are still in its way.
func (op operation) writeOut(ctx context.Context, env store.Environment, p promotion) (document v1alpha1.Value, stale []string, err error) {
	p.Restate = true
	overrides, _ := p.spelledOut()
	in, _, err := inputsOf(op.WholeInputs).render(ctx, env, overrides)
	if err != nil {
		return nil, nil, err
	}
	document = in.Env.JSON()
	outlasting := model.Overrides(env.Overrides).UntouchedBy(env.Document, document)
	return document, mapped(outlasting.Where(func(o v1alpha1.Override) bool { return !overrides.Has(o) }), v1alpha1.Override.Field), nil
}
