package service

import (
	"context"
	"reflect"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/blame"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func (a *applier) putEnvironment(ctx context.Context, e *model.Environment) error {
	old, err := a.tx.Environment(ctx, e.Tenant, e.Name)
	action, err := compare(old.Document, &e.Document, err)
	if err != nil {
		return err
	}
	if old.Deleting() {
		return errDeleting(old)
	}

	var was *model.Environment
	if action != v1alpha1.ActionCreate {
		if was, err = resolve.Environment(old.Document); err != nil {
			return err
		}
	}
	before := len(a.problems)
	if err := a.checkChange(ctx, was, e); err != nil {
		return err
	}
	had, gating := old.Overrides, old.Gating
	old.Gating = a.gatingFor(old.Gating, was, e)
	old.Overrides = a.unstated(old.Overrides).UntouchedBy(old.Document, e.JSON())
	in, err := a.InputsFor(ctx, old, e)
	if err != nil {
		return a.collect(err)
	}
	if err := a.checkLending(ctx, was, in); err != nil {
		return err
	}
	if _, err = in.Render(); a.collect(err) != nil {
		return err
	}
	if len(a.problems) > before {
		return nil
	}

	env := old
	if action != v1alpha1.ActionNone {
		if env, err = a.storeEnvironment(ctx, old.Document, e); err != nil {
			return err
		}
	}
	if err := a.note(ctx, &e.Document, old.Document, action, 0); err != nil {
		return err
	}
	env.Overrides = had
	env.Gating = old.Gating
	if !reflect.DeepEqual(gating, env.Gating) {
		// Whatever waits is looked at again, in case no revision follows.
		if err := a.tx.SetGating(ctx, env, a.tx.Now()); err != nil {
			return err
		}
	}
	noted := &a.result.Documents[len(a.result.Documents)-1]
	noted.DroppedOverrides = model.Overrides(old.Overrides).Differing(had)
	noted.VolumesExpire = e.GivesUpVolumesByDefault(was)
	if a.request.DryRun && action == v1alpha1.ActionUpdate {
		noted.Policies = changedPolicies(old.Document, e.JSON())
	}
	if err := a.renew(ctx, env, action, was, e); err != nil {
		return err
	}
	if err := a.StoreOverrides(ctx, env, old.Overrides, v1alpha1.CauseUnset); err != nil {
		return err
	}
	role := awaited
	if action != v1alpha1.ActionNone || len(old.Overrides) < len(had) {
		role = edited
	}
	return a.revise(ctx, revision.Request{Env: env, Inputs: in, WasProtected: was != nil && was.Protected}, role)
}

// changedPolicies needs no masking, because a policy can hold no secret.
func changedPolicies(was, is []byte) []v1alpha1.ValueChange {
	return slices.DeleteFunc(edits.Between(was, is), func(c v1alpha1.ValueChange) bool { return !aside.IsPolicy(c.Path[0]) })
}

// storeEnvironment stores e in place of the document was, and credits the caller with the fields that differ.
func (a *applier) storeEnvironment(ctx context.Context, was []byte, e *model.Environment) (store.Environment, error) {
	env, err := a.tx.PutEnvironment(ctx, store.Environment{
		Tenant: e.Tenant, Name: e.Name, Stack: e.Stack, Cluster: e.Cluster, Namespace: e.Namespace, Document: e.JSON(),
	})
	if err != nil || a.request.DryRun {
		return env, err
	}
	var authors blame.Authors
	if was != nil {
		if err := a.tx.ReadAuthors(ctx, env, &authors); err != nil {
			return env, err
		}
	}
	return env, a.tx.SetAuthors(ctx, env, authors.After(was, e.JSON(), a.authorOf(&e.Document)))
}

// reviseOthers revises the environments that were not given, but follow a Stack or live on a Cluster that was.
func (a *applier) reviseOthers(ctx context.Context, bundle *model.Bundle) error {
	done := map[Ref]bool{}
	for _, e := range bundle.Environments {
		done[refOf(&e.Document)] = true
	}
	visit := func(envs []store.Environment, followers involvement) error {
		envs, err := a.concerned(ctx, envs)
		if err != nil {
			return err
		}
		for _, env := range envs {
			ref := environmentRef(env.Tenant, env.Name)
			if done[ref] || env.Deleting() {
				continue
			}
			done[ref] = true
			in, err := a.Inputs(ctx, env)
			if err != nil {
				return err
			}
			role := indirect
			if in.Env.StackVersion == 0 {
				role = followers
			}
			if err := a.revise(ctx, revision.Request{Env: env, Inputs: in}, role); err != nil {
				return err
			}
		}
		return nil
	}
	for _, s := range bundle.Stacks {
		envs, err := a.tx.EnvironmentsOf(ctx, s.Tenant, s.Name)
		if err != nil {
			return err
		}
		if err := visit(envs, awaited); err != nil {
			return err
		}
	}
	for _, c := range bundle.Clusters {
		envs, err := a.tx.EnvironmentsOn(ctx, c.Name)
		if err != nil {
			return err
		}
		if err := visit(envs, indirect); err != nil {
			return err
		}
	}
	return nil
}

// concerned leaves out what is beyond a limited caller's reach, for whom a shared Stack is only ever given unchanged.
func (a *applier) concerned(ctx context.Context, envs []store.Environment) ([]store.Environment, error) {
	if a.request.restricted {
		return a.session.reached(envs), nil
	}
	return a.session.held(ctx, a.tx, v1alpha1.RoleDeployer, envs)
}

// involvement is the part that an environment has in an apply.
type involvement int

const (
	// indirect only shares a Stack or Cluster with the apply, and is listed in the result only if it changes.
	indirect involvement = iota
	// awaited was given unchanged, or follows a Stack that was given. It is always listed.
	awaited
	// edited was given with a change.
	edited
)

// revise requests a revision if the inputs have changed, and adds to the result.
func (a *applier) revise(ctx context.Context, q revision.Request, role involvement) error {
	env, in := q.Env, q.Inputs
	q.AllowReplace = a.request.AllowReplace
	switch {
	case role == edited:
		q.Cause = v1alpha1.CauseEnvironment
	case in.Last.StackVersion != in.Stack.Version:
		q.Cause = v1alpha1.CauseStack
	default:
		q.Cause = v1alpha1.CauseCluster
	}
	if err := a.checkRevoked(ctx, env, in); err != nil {
		return err
	}
	// What waits behind a suspension is not this apply's concern, unless it has a part in it.
	if _, onCluster := a.replaced[env.Cluster]; role == indirect && !onCluster && env.Suspended() {
		return nil
	}
	if undone := in.Aside.Fields.ExceptPins(); role != indirect && len(undone) > 0 {
		ref := v1alpha1.EnvironmentRef{Tenant: env.Tenant, Name: env.Name}
		a.result.setAside = append(a.result.setAside, v1alpha1.RolledBack{EnvironmentRef: ref, Fields: undone.Status()})
	}
	if a.request.viewing && role != edited {
		if done, err := a.foresee(ctx, q); done || err != nil {
			return a.collect(err)
		}
	}
	result, err := a.Propose(ctx, q)
	// Documents that are given again do not run while some of them is set aside, whatever has been released since.
	if written := in.Aside.Fields.InDocuments(env.Overrides); !result.New && !env.RolledBack() && len(written) > 0 {
		result.Revision = slices.Max(written.Revisions())
	}
	if role != indirect || result.New || result.Suspended {
		a.result.Revisions = append(a.result.Revisions, result.RevisionRef)
	}
	if a.request.DryRun && result.Diff != nil {
		a.result.add(result.Diff())
	}
	return a.collect(err)
}

// foresee adds q's diff without requesting a revision, so that a diff locks no row that a reconciler saves to.
// It is not done if a component is new or replaced, because a later environment could claim the same Helm release.
func (a *applier) foresee(ctx context.Context, q revision.Request) (done bool, _ error) {
	if !q.Inputs.Changed() {
		return true, nil
	}
	review, err := a.Review(ctx, q)
	if err != nil {
		return false, err
	}
	compared := review.Diff()
	claims := func(c v1alpha1.Change) bool {
		return c.Action == v1alpha1.ActionCreate || c.Action == v1alpha1.ActionReplace
	}
	if slices.ContainsFunc(compared.Components, claims) {
		return false, nil
	}
	a.result.add(compared)
	return true, nil
}

func (r *applied) add(c revision.Comparison) {
	r.compared = append(r.compared, c)
	r.Diffs = append(r.Diffs, c.Diff)
}

// collect keeps the problems in err for the end, and returns any other error.
func (a *applier) collect(err error) error {
	if problems := revision.AsProblems(err); problems != nil {
		a.problems = append(a.problems, problems...)
		return nil //nolint:nilerr // It has been collected.
	}
	return err
}

// unstated leaves out the overrides of parameters to which the request itself gives a value.
func (a *applier) unstated(overrides model.Overrides) model.Overrides {
	return slices.DeleteFunc(slices.Clone(overrides), func(o v1alpha1.Override) bool {
		return o.Path[0] == "parameters" && slices.Contains(a.request.stated, o.Path[1])
	})
}
