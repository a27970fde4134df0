package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Tenants lists those that have a stack, and that the caller may see.
func (s *Session) Tenants(ctx context.Context) ([]string, error) {
	return view(ctx, s, func(tx *store.Tx) ([]string, error) { return s.tenants(ctx, tx) })
}

func (s *Session) tenants(ctx context.Context, tx *store.Tx) ([]string, error) {
	tenants, err := tx.Tenants(ctx)
	return slices.DeleteFunc(tenants, func(tenant string) bool { return !s.caller.HasPart(v1alpha1.RoleViewer, tenant) }), err
}

// Fleet lists the environments of all tenants that the caller may see, in a few queries however
// many there are. It leaves out what would need one for each: findings, leftovers and clashes of hosts.
// StackVersion is that of the active revision.
func (s *Session) Fleet(ctx context.Context) ([]v1alpha1.EnvironmentStatus, error) {
	return show(ctx, s, Ref{}, func(tx *store.Tx) ([]v1alpha1.EnvironmentStatus, error) {
		tenants, err := s.tenants(ctx, tx)
		if err != nil {
			return nil, err
		}
		envs, err := tx.EnvironmentsOfTenants(ctx, tenants)
		if err != nil {
			return nil, err
		}
		return s.summaries(ctx, tx, s.reached(envs))
	})
}

func (s *Session) summaries(ctx context.Context, tx *store.Tx, envs []store.Environment) ([]v1alpha1.EnvironmentStatus, error) {
	describe := func(env store.Environment, heads map[int]store.Revision, cluster store.Cluster) (v1alpha1.EnvironmentStatus, error) {
		status := summary(env, heads[env.Requested], heads[env.Latest], cluster, ofDocuments, tx.Now())
		status.StackVersion = cmp.Or(heads[env.Active].StackVersion, status.StackVersion)
		return s.withCause(env, cluster, status), nil
	}
	return statuses(ctx, tx, envs, describe)
}

// Deployment is an environment, and what has been delivered to it.
type Deployment struct {
	v1alpha1.EnvironmentStatus
	// Active is the revision that the cluster runs. It is zero before the first.
	Active v1alpha1.Revision
	Parts  []components.Component
	// Reported is what was last seen of Parts, even while the status speaks of a later revision.
	Reported []v1alpha1.ComponentStatus
}

// Deployment reads an environment's status and its parts at one moment.
func (s *Session) Deployment(ctx context.Context, tenant, name string) (Deployment, error) {
	return showEnvironment(ctx, s, tenant, name, func(tx *store.Tx, env store.Environment) (none Deployment, err error) {
		status, err := s.readStatus(ctx, tx, StatusRequest{Tenant: tenant, Name: name})
		if err != nil {
			return none, err
		}
		return deployment(ctx, tx, env, *status)
	})
}

// Deployments reads those of a stack's environments that pick keeps, in its order.
func (s *Session) Deployments(
	ctx context.Context, tenant, stack string, pick func([]v1alpha1.EnvironmentStatus) []v1alpha1.EnvironmentStatus,
) ([]Deployment, error) {
	return showReached(ctx, s, tenant, func(tx *store.Tx) ([]Deployment, error) {
		if _, err := document(ctx, tx, Ref{v1alpha1.KindStack, tenant, stack}, 0); err != nil {
			return nil, err
		}
		envs, err := tx.EnvironmentsOf(ctx, tenant, stack)
		if err != nil {
			return nil, err
		}
		envs = s.reached(envs)
		found, err := s.summaries(ctx, tx, envs)
		if err != nil {
			return nil, err
		}
		return tryMapped(pick(found), func(status v1alpha1.EnvironmentStatus) (Deployment, error) {
			i := slices.IndexFunc(envs, func(e store.Environment) bool { return e.Name == status.Name })
			return deployment(ctx, tx, envs[i], status)
		})
	})
}

func deployment(ctx context.Context, tx *store.Tx, env store.Environment, status v1alpha1.EnvironmentStatus) (Deployment, error) {
	d := Deployment{EnvironmentStatus: status, Reported: status.Components}
	if len(d.Reported) == 0 && env.StatusIsCurrent() {
		d.Reported = env.Status.Report.Components
	}
	// What runs in a namespace that is not ours is not known.
	if !env.Activated() || status.NeedsAdoption {
		return d, nil
	}
	active, plan, err := planOf(ctx, tx, env, env.Active)
	inventory, unread := tx.Inventory(ctx, env)
	d.Active = active.Revision
	found, unfound := resolve.Contents(ctx, tx, env, env.Active)
	d.Parts = components.Of(plan, inventory)
	for i, part := range d.Parts {
		d.Parts[i].Version.Images = versions.Images(found, part.Name)
	}
	return d, errors.Join(err, unread, unfound)
}
