package service

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// needFor refuses a caller who lacks role for the named environment. Unlike need, it lets a limited grant pass,
// so the use case must then check each further environment that it reads or changes. It opens a transaction.
func (s *Session) needFor(ctx context.Context, role v1alpha1.Role, tenant, name string) error {
	if !s.limitedTo(role, tenant) {
		return s.need(role, tenant)
	}
	return public(s.store.View(ctx, func(tx *store.Tx) error { return s.needForIn(ctx, tx, role, tenant, name) }))
}

// needForIn is needFor within a transaction.
func (s *Session) needForIn(ctx context.Context, tx *store.Tx, role v1alpha1.Role, tenant, name string) error {
	if !s.limitedTo(role, tenant) {
		return s.need(role, tenant)
	}
	env, err := environment(ctx, tx, tenant, name)
	switch {
	case errors.Is(err, ErrNotFound) && !s.caller.Has(v1alpha1.RoleViewer, tenant), err == nil && !s.reaches(v1alpha1.RoleViewer, env):
		return fail(ErrOutOfReach, "your role reaches no environment %q in tenant %s; stackbridge whoami shows its limits", name, tenant)
	case err != nil:
		return err
	}
	if held, err := s.holds(ctx, tx, role, env); err != nil || held {
		return err
	}
	return errOnlySeen(role, name)
}

// holds reports whether the caller has role for all of envs. Unlike reaches, it also asks what runs there,
// since a document is stored before it passes the gate, and a part of it can be set aside.
func (s *Session) holds(ctx context.Context, tx *store.Tx, role v1alpha1.Role, envs ...store.Environment) (bool, error) {
	for _, env := range envs {
		if !s.reaches(role, env) {
			return false, nil
		}
		if role == v1alpha1.RoleViewer || s.caller.Has(role, env.Tenant) || !env.Activated() {
			continue
		}
		in, err := tx.Inputs(ctx, env, env.Active)
		if err != nil {
			return false, err
		}
		running := outlineOf(in.Environment).place(env.Tenant, env.Name)
		// A deployer's new labels count at once. They must not choose who approves them.
		if role != v1alpha1.RoleApprover {
			running.Labels = labelsOf(env)
		}
		if !s.caller.HasFor(role, running) {
			return false, nil
		}
	}
	return true, nil
}

// needPart refuses a caller who has role for no part of tenant. The use case must then keep to what the caller reaches.
func (s *Session) needPart(role v1alpha1.Role, tenant string) error {
	if s.limitedTo(role, tenant) {
		return checkNames(tenant)
	}
	return s.need(role, tenant)
}

// May reports whether the caller has role for an environment, so that a page offers only what will be allowed.
func (s *Session) May(ctx context.Context, role v1alpha1.Role, tenant, name string) (bool, error) {
	return allowed(s.needFor(ctx, role, tenant, name))
}

func allowed(err error) (bool, error) {
	if errors.Is(err, ErrForbidden) {
		return false, nil
	}
	return err == nil, err
}

// limitedTo reports whether the caller has role in tenant by limited grants alone.
func (s *Session) limitedTo(role v1alpha1.Role, tenant string) bool {
	return !s.caller.Has(role, tenant) && s.caller.HasPart(role, tenant)
}

func (s *Session) reaches(role v1alpha1.Role, env store.Environment) bool {
	return s.caller.Has(role, env.Tenant) || s.caller.HasFor(role, placeOf(env))
}

// held leaves out the environments for which the caller does not hold role.
func (s *Session) held(ctx context.Context, tx *store.Tx, role v1alpha1.Role, envs []store.Environment) ([]store.Environment, error) {
	var kept []store.Environment
	for _, env := range envs {
		held, err := s.holds(ctx, tx, role, env)
		if err != nil {
			return nil, err
		}
		if held {
			kept = append(kept, env)
		}
	}
	return kept, nil
}

// reached leaves out the environments that the caller may not see.
func (s *Session) reached(envs []store.Environment) []store.Environment {
	return slices.DeleteFunc(envs, func(env store.Environment) bool { return !s.reaches(v1alpha1.RoleViewer, env) })
}

// visible lists the environments of a tenant that the caller may see.
func (s *Session) visible(ctx context.Context, tx *store.Tx, tenant string) ([]store.Environment, error) {
	envs, err := tx.Environments(ctx, tenant)
	return s.reached(envs), err
}

// errOnlySeen tells that an environment exists, so it is for a caller who may see that.
func errOnlySeen(role v1alpha1.Role, name string) error {
	return fail(ErrForbidden, "your role %s does not reach environment %s; stackbridge whoami shows its limits", role, name)
}

// outline has the fields of an Environment that rights depend on. Parsing the document would compile every expression.
type outline struct {
	Metadata struct{ Labels labels.Set }
	Spec     struct {
		Access          v1alpha1.Access
		TargetNamespace string
		Protected       bool
		Requires        []string
		Borrow          v1alpha1.Borrow
		PromoteFrom     struct{ Environment string }
	}
}

// outlineOf is zero for no document.
func outlineOf(document []byte) (o outline) {
	_ = json.Unmarshal(document, &o) // It was checked when it was parsed.
	return o
}

func (o outline) place(tenant, name string) access.Environment {
	return access.Environment{Tenant: tenant, Name: name, Labels: o.Metadata.Labels, ClusterAccess: o.Spec.Access == v1alpha1.AccessCluster}
}

func (o outline) placeOfClone(clone Ref, original string) access.Environment {
	inherited := labels.Merge(o.Metadata.Labels, labels.Set{v1alpha1.LabelClonedFrom: original})
	return access.Environment{Tenant: clone.Tenant, Name: clone.Name, Labels: inherited}
}

func placeOf(env store.Environment) access.Environment {
	return outlineOf(env.Document).place(env.Tenant, env.Name)
}
