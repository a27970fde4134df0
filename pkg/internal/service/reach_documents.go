package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// mayWrite refuses, before anything is looked up, a caller who can give no such document. The role is viewer for a diff.
// Whoever passes by a limited grant has yet to pass checkReach.
func (s *Session) mayWrite(role v1alpha1.Role, ref Ref) error {
	switch {
	case ref.Kind == v1alpha1.KindCluster && role == v1alpha1.RoleViewer:
		return s.need(v1alpha1.RoleViewer, v1alpha1.AllTenants)
	case ref.Kind == v1alpha1.KindCluster:
		return s.mayChange(ref)
	case s.limitedTo(role, ref.Tenant) && !s.caller.AsAuthor().HasPart(role, ref.Tenant):
		return fail(ErrForbidden, "your role %s is limited to clones, whose documents only stackbridge clone writes", role)
	}
	return s.needPart(role, ref.Tenant)
}

// checkReach refuses documents with which a limited caller would get at anything beyond their reach.
func (s *Session) checkReach(ctx context.Context, tx *store.Tx, role v1alpha1.Role, bundle *model.Bundle) error {
	author := *s
	author.caller = s.caller.AsAuthor()
	b := bounds{operation: author.operation(tx), role: role, given: map[Ref]outline{}}
	for _, e := range bundle.Environments {
		if s.limitedTo(role, e.Tenant) {
			b.given[refOf(&e.Document)] = outlineOf(e.JSON())
		}
	}
	for _, d := range bundle.Documents() {
		err := s.mayWrite(role, refOf(d))
		switch {
		case err != nil || !s.limitedTo(role, d.Tenant):
		case d.Kind == v1alpha1.KindStack:
			err = b.checkStack(ctx, d)
		case d.Kind == v1alpha1.KindEnvironment:
			err = b.checkEnvironment(ctx, refOf(d))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", refOf(d), err)
		}
	}
	return nil
}

// bounds holds the documents of one request to the reach of a limited caller.
type bounds struct {
	operation
	role v1alpha1.Role
	// given has the request's Environments, each of which is checked in its turn.
	given map[Ref]outline
}

func (b bounds) checkStack(ctx context.Context, d *model.Document) error {
	stored, err := b.tx.Stack(ctx, d.Tenant, d.Name, 0)
	if action, err := compare(stored.Document, d, err); err != nil || action == v1alpha1.ActionNone {
		return err
	}
	return b.session.needWholeStack(ctx, b.tx, b.role, refOf(d))
}

// needWholeStack counts pinned environments too: a promotion carries a version to them, and the newest says what is masked in them.
func (s *Session) needWholeStack(ctx context.Context, tx *store.Tx, role v1alpha1.Role, stack Ref) error {
	envs, err := tx.EnvironmentsOf(ctx, stack.Tenant, stack.Name)
	if err != nil {
		return err
	}
	if held, err := s.holds(ctx, tx, role, envs...); err != nil || held {
		return err
	}
	return fail(ErrForbidden, "an environment that your role %s does not reach runs this stack, or can be promoted to it; "+
		"make the change in your own Environment, or ask someone who has the role in all of tenant %s", role, stack.Tenant)
}

func (b bounds) checkEnvironment(ctx context.Context, ref Ref) error {
	is := b.given[ref]
	if place := is.place(ref.Tenant, ref.Name); !b.session.caller.HasFor(b.role, place) {
		if place.ClusterAccess && b.role == v1alpha1.RoleDeployer {
			return needsWholeTenant(ref, "access: cluster")
		}
		return fail(ErrForbidden,
			"metadata.labels: your role %s does not reach an environment with these; stackbridge whoami shows its limits", b.role)
	}
	stored, exists, err := b.replaced(ctx, ref)
	was := outlineOf(stored.Document)
	switch {
	case err != nil:
		return err
	case exists && !maps.Equal(was.Metadata.Labels, is.Metadata.Labels):
		// Roles come with each request, so whose reach a label decides is never known.
		return needsWholeTenant(ref, "changing metadata.labels, which decide who reaches an environment,")
	case !exists && is.Metadata.Labels.Has(v1alpha1.LabelClonedFrom):
		return fail(ErrForbidden, "metadata.labels: remove %s, or make the clone with: stackbridge clone", v1alpha1.LabelClonedFrom)
	case !exists && is.Spec.TargetNamespace != "":
		return needsWholeTenant(ref, "choosing spec.targetNamespace")
	}
	return b.checkTies(ctx, ref.Tenant, was, is)
}

// replaced reads the environment that a document would take the place of, and refuses one that is out of reach.
func (b bounds) replaced(ctx context.Context, ref Ref) (env store.Environment, exists bool, err error) {
	env, err = b.tx.Environment(ctx, ref.Tenant, ref.Name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return store.Environment{}, false, b.checkUnclaimed(ctx, ref)
	case err != nil:
		return env, false, err
	}
	if held, err := b.session.holds(ctx, b.tx, b.role, env); err != nil || held {
		return env, true, err
	}
	return env, true, b.errTaken(ref)
}

// checkUnclaimed refuses the name of a source that has gone, since a new environment would be promoted in its place.
func (b bounds) checkUnclaimed(ctx context.Context, ref Ref) error {
	envs, err := b.tx.Environments(ctx, ref.Tenant)
	if err != nil {
		return err
	}
	followers := slices.DeleteFunc(envs, func(env store.Environment) bool {
		return outlineOf(env.Document).Spec.PromoteFrom.Environment != ref.Name
	})
	if held, err := b.session.holds(ctx, b.tx, b.role, followers...); err != nil || held {
		return err
	}
	return b.errTaken(ref)
}

func (b bounds) errTaken(ref Ref) error {
	return fail(ErrForbidden, "the name %s is taken beyond the reach of your role %s; choose another", ref.Name, b.role)
}

func needsWholeTenant(ref Ref, what string) error {
	return fail(ErrForbidden, "%s needs the role deployer in all of tenant %s; stackbridge whoami shows the limits of yours",
		what, ref.Tenant)
}

// checkTies looks at the environments that a document newly names. One that it had already was allowed by whoever wrote that.
func (b bounds) checkTies(ctx context.Context, tenant string, was, is outline) error {
	for _, name := range without(is.Spec.Requires, was.Spec.Requires) {
		if err := b.needTie(ctx, v1alpha1.RoleViewer, tenant, name); err != nil {
			return fmt.Errorf("spec.requires: %w", err)
		}
	}
	if source := is.Spec.PromoteFrom.Environment; source != "" && source != was.Spec.PromoteFrom.Environment {
		// A rollback in any stage stops a version in all of them.
		if err := b.needTie(ctx, b.role, tenant, source); err != nil {
			return fmt.Errorf("spec.promoteFrom: %w", err)
		}
	}
	loan, secrets := is.Spec.Borrow, is.Spec.Borrow.Secrets
	if loan.From == was.Spec.Borrow.From {
		secrets = without(secrets, was.Spec.Borrow.Secrets)
	}
	if loan.From == "" || loan.From == was.Spec.Borrow.From && len(secrets) == 0 {
		return nil
	}
	if err := cmp.Or(b.needTie(ctx, b.role, tenant, loan.From), b.checkCopies(ctx, tenant, loan.From, secrets)); err != nil {
		return fmt.Errorf("spec.borrow: %w", err)
	}
	return nil
}

func (b bounds) needTie(ctx context.Context, role v1alpha1.Role, tenant, name string) error {
	if _, given := b.given[environmentRef(tenant, name)]; given {
		return nil
	}
	return b.session.needForIn(ctx, b.tx, role, tenant, name)
}

// checkCopies follows secrets that the lender has neither of its own nor as copies to where they are, which needs the role too.
func (b bounds) checkCopies(ctx context.Context, tenant, lender string, secrets []string) error {
	for seen := map[string]bool{}; len(secrets) > 0 && !seen[lender]; {
		seen[lender] = true
		o, given := b.given[environmentRef(tenant, lender)]
		if !given {
			env, err := environment(ctx, b.tx, tenant, lender)
			if err != nil {
				return err
			}
			o = outlineOf(env.Document)
		}
		lender = o.Spec.Borrow.From
		secrets = without(secrets, slices.Concat(o.Spec.Borrow.Except, o.Spec.Borrow.Secrets))
		if lender == "" || len(secrets) == 0 {
			return nil
		}
		if err := b.needTie(ctx, b.role, tenant, lender); err != nil {
			return err
		}
	}
	return nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// mayClone refuses, before the original is rendered, a limited caller who would not reach its clone.
func (op operation) mayClone(ctx context.Context, ref Ref, request v1alpha1.CloneRequest) error {
	s, role := op.session, v1alpha1.RoleDeployer
	if !s.limitedTo(role, ref.Tenant) {
		return nil
	}
	if err := s.needForIn(ctx, op.tx, v1alpha1.RoleViewer, ref.Tenant, request.From); err != nil {
		return err
	}
	from, err := environment(ctx, op.tx, ref.Tenant, request.From)
	if err != nil {
		return err
	}
	o := outlineOf(from.Document)
	held, err := s.holds(ctx, op.tx, role, from)
	switch {
	case err != nil:
		return err
	case !s.caller.HasFor(role, o.placeOfClone(ref, from.Name)):
		return fail(ErrForbidden, "your role deployer does not reach a clone of %s; stackbridge whoami shows its limits", from.Name)
	case o.Spec.Protected && !held:
		return fail(ErrForbidden, "environment %s is protected, and a clone would have its values, so only a deployer of it clones it; "+
			"clone another", from.Name)
	}
	b := bounds{operation: op, role: role}
	if _, _, err := b.replaced(ctx, ref); err != nil {
		return err
	}
	if len(request.Only) > 0 {
		return b.checkCopies(ctx, ref.Tenant, from.Name, request.CopySecrets)
	}
	// Such a clone has the original's loan.
	clone := o
	clone.Spec.Borrow.Secrets = request.CopySecrets
	return b.checkTies(ctx, ref.Tenant, o, clone)
}

// mayRestore keeps a limited caller from bringing back rights and ties that they could not write.
func (op operation) mayRestore(ctx context.Context, env store.Environment, in revision.Inputs) error {
	if !op.session.limitedTo(v1alpha1.RoleDeployer, env.Tenant) {
		return nil
	}
	stored, restored := outlineOf(env.Document), outlineOf(in.Env.JSON())
	if restored.Spec.Access == v1alpha1.AccessCluster {
		return needsWholeTenant(refOf(&in.Env.Document), "a return to access: cluster")
	}
	// No rollback undoes this policy.
	restored.Spec.PromoteFrom = stored.Spec.PromoteFrom
	if err := (bounds{operation: op, role: v1alpha1.RoleDeployer}).checkTies(ctx, env.Tenant, stored, restored); err != nil {
		return fmt.Errorf("the rollback would bring back %w", err)
	}
	return nil
}
