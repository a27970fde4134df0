package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Components reaches what a component runs, as its environment's ServiceAccount. Tenants may read its errors.
type Components interface {
	// Logs reads those of a component's Pods.
	Logs(ctx context.Context, env store.Environment, component string, request logs.Request) error
	// PodLogs reads those of the one Pod that the request names.
	PodLogs(ctx context.Context, env store.Environment, namespace string, request logs.Request) error
	// Workloads lists a component's Deployments, StatefulSets and DaemonSets.
	Workloads(ctx context.Context, env store.Environment, component string) ([]v1alpha1.Workload, error)
	// Restart stamps a workload's Pod template with a time.
	Restart(ctx context.Context, env store.Environment, workload v1alpha1.Object, at time.Time) error
	// SkipHooks has Flux uninstall a HelmRelease without its chart's hooks.
	SkipHooks(ctx context.Context, env store.Environment, release string) error
}

// ComponentRef names a component of an environment.
type ComponentRef struct{ Tenant, Environment, Component string }

// running returns the environment of a component that can have Pods, to a deployer.
func (s *Session) running(ctx context.Context, ref ComponentRef) (store.Environment, error) {
	if err := s.needFor(ctx, v1alpha1.RoleDeployer, ref.Tenant, ref.Environment); err != nil {
		return store.Environment{}, err
	}
	return view(ctx, s, func(tx *store.Tx) (store.Environment, error) {
		env, err := environment(ctx, tx, ref.Tenant, ref.Environment)
		switch {
		case err != nil:
			return env, err
		case env.Status.Conflict != "":
			return env, fail(ErrConflict, "%s", env.Status.Conflict)
		case !env.Activated():
			return env, fail(ErrConflict, "environment %s runs nothing yet; %s says why", env.Name, statusCommand(env))
		}
		_, plan, err := planOf(ctx, tx, env, env.Active)
		inventory, unread := tx.Inventory(ctx, env)
		if err := cmp.Or(err, unread); err != nil {
			return env, err
		}
		if err := checkRunsPods(env, components.Of(plan, inventory), ref.Component); err != nil {
			return env, err
		}
		if s.options.Components == nil {
			return env, fail(ErrUnavailable, "this server reaches no cluster")
		}
		return env, nil
	})
}

func checkRunsPods(env store.Environment, all []components.Component, name string) error {
	i := slices.IndexFunc(all, func(c components.Component) bool { return c.Name == name })
	switch {
	case i < 0:
		names := slices.Sorted(slices.Values(mapped(all, func(c components.Component) string { return c.Name })))
		return fail(ErrNotFound, "environment %s has no component %.80q; it has %s",
			env.Name, name, cmp.Or(phrase.ListOf(names, 50), "none"))
	case all[i].Type == components.Borrowed:
		return fail(ErrConflict, "component %s is borrowed, so its Pods are those of the environment that lends it; ask for that one", name)
	case !all[i].RunsPods():
		return fail(ErrConflict, "component %s is of the type %s, which runs no Pods", name, all[i].Type)
	}
	return nil
}
