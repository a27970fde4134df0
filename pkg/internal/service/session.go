package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Session is the service as one caller sees it. Each use case checks the caller's
// role before it looks anything up, so a refusal tells nothing of what exists.
//
// It does not hold the [Service], so it cannot become another caller.
type Session struct {
	store   *store.Store
	options Options
	seats   *logSeats
	caller  access.Caller
	manager v1alpha1.Manager
	edit    func(ctx context.Context, tenant string, f func(*store.Tx) error) error
}

// As returns the session of a caller of the API.
func (s *Service) As(caller access.Caller) *Session {
	return &Session{
		store: s.store, options: s.options, seats: &s.seats, caller: caller, manager: v1alpha1.ManagerAPI, edit: s.store.EditTenant,
	}
}

// AsKubernetes returns a session for custom resources. Its changes are stored only while the lease holds.
func (s *Service) AsKubernetes(caller access.Caller, lease *store.Lease) *Session {
	session := s.As(caller)
	session.manager = v1alpha1.ManagerKubernetes
	session.edit = lease.EditTenant
	return session
}

var errDryRun = errors.New("dry run")

// DryRun returns a session whose changes meet every check, and are then rolled back. So it reports what the real ones would do.
func (s *Session) DryRun() *Session {
	dry := *s
	dry.edit = func(ctx context.Context, tenant string, f func(*store.Tx) error) error {
		if err := s.edit(ctx, tenant, func(tx *store.Tx) error { return cmp.Or(f(tx), errDryRun) }); !errors.Is(err, errDryRun) {
			return err
		}
		return nil
	}
	return &dry
}

func (s *Session) dryRunIf(dryRun bool) *Session {
	if dryRun {
		return s.DryRun()
	}
	return s
}

// need refuses a caller who lacks role in all of tenant, which may be [v1alpha1.AllTenants]. For one environment, see needFor.
func (s *Session) need(role v1alpha1.Role, tenant string) error {
	if tenant == v1alpha1.AllTenants {
		if !s.caller.Has(role, tenant) {
			return fail(ErrForbidden, "this needs the role %s in all tenants; stackbridge whoami shows yours", role)
		}
		return nil
	}
	if err := checkNames(tenant); err != nil || s.caller.Has(role, tenant) {
		return err
	}
	if s.caller.HasPart(role, tenant) {
		return fail(ErrForbidden, "this needs the role %s in all of tenant %s; stackbridge whoami shows the limits of yours", role, tenant)
	}
	return fail(ErrForbidden, "this needs the role %s in tenant %s; stackbridge whoami shows yours", role, tenant)
}

// needSome refuses a caller who has role in no tenant.
func (s *Session) needSome(role v1alpha1.Role) error {
	if !s.caller.HasAnywhere(role) {
		return fail(ErrForbidden, "this needs the role %s in a tenant; stackbridge whoami shows yours", role)
	}
	return nil
}

// mayWatch lets the holder of a limited token see what comes of a change.
func (s *Session) mayWatch(ctx context.Context, tenant, name string) error {
	if s.caller.MaySet(tenant, name) {
		return nil
	}
	return s.needFor(ctx, v1alpha1.RoleViewer, tenant, name)
}

// maySet lets the holder of a limited token set its parameters, but not consent to a loss.
func (s *Session) maySet(ctx context.Context, tenant, name string, parameters []string, options v1alpha1.ChangeOptions) error {
	switch {
	case s.caller.Limit == nil || options.AllowReplace:
		return s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name)
	case !s.caller.MaySet(tenant, name, parameters...):
		return fail(ErrForbidden, "this token is limited to other environments or parameters; stackbridge whoami shows them")
	}
	return nil
}

// mayRead keeps a Cluster from a single tenant, because its document names every tenant that uses it.
// A Stack is read with any role in its tenant, since every environment there may be made from it.
func (s *Session) mayRead(ctx context.Context, ref Ref) error {
	switch ref.Kind {
	case v1alpha1.KindCluster:
		return s.need(v1alpha1.RoleViewer, v1alpha1.AllTenants)
	case v1alpha1.KindStack:
		return s.needPart(v1alpha1.RoleViewer, ref.Tenant)
	}
	return s.needFor(ctx, v1alpha1.RoleViewer, ref.Tenant, ref.Name)
}

func (s *Session) mayChange(ref Ref) error {
	if ref.Kind == v1alpha1.KindCluster {
		return s.need(v1alpha1.RoleAdmin, v1alpha1.AllTenants)
	}
	return s.need(v1alpha1.RoleDeployer, ref.Tenant)
}

const noTenant = "there is no tenant %q; the server's settings list those that exist"

// exists reports whether tenant may get new documents. What it has stays readable and deletable.
func (s *Session) exists(tenant string) bool {
	return len(s.options.Tenants) == 0 || tenant == v1alpha1.DefaultTenant || slices.Contains(s.options.Tenants, tenant)
}

// effective adds what the settings say of a Cluster.
func (s *Session) effective(c *model.Cluster) *model.Cluster { return c.With(s.options.settings()) }

type transaction func(context.Context, func(*store.Tx) error) error

func view[T any](ctx context.Context, s *Session, f func(*store.Tx) (T, error)) (T, error) {
	return within(ctx, s.store.View, f)
}

// edit runs f, which changes the rows of one tenant, or of [v1alpha1.AllTenants].
func edit[T any](ctx context.Context, s *Session, tenant string, f func(*store.Tx) (T, error)) (T, error) {
	return within(ctx, func(ctx context.Context, f func(*store.Tx) error) error { return s.edit(ctx, tenant, f) }, f)
}

func within[T any](ctx context.Context, transact transaction, f func(*store.Tx) (T, error)) (T, error) {
	var result, none T
	err := transact(ctx, func(tx *store.Tx) (err error) {
		result, err = f(tx)
		return err
	})
	if err != nil {
		return none, public(err)
	}
	return result, nil
}
