package service

import (
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// rolloutsReached leaves out each of a tenant's rollouts for which the caller lacks role.
func (s *Session) rolloutsReached(
	ctx context.Context, tx *store.Tx, role v1alpha1.Role, tenant string, rollouts []store.Rollout,
) ([]store.Rollout, error) {
	if s.caller.Has(role, tenant) {
		return rollouts, nil
	}
	envs, err := tx.Environments(ctx, tenant)
	byUID := map[string]store.Environment{}
	for _, env := range envs {
		byUID[env.UID] = env
	}
	sources := mapped(s.reached(v1alpha1.RoleViewer, envs), func(env store.Environment) string { return env.Name })
	return slices.DeleteFunc(rollouts, func(ro store.Rollout) bool {
		// Nothing says who reached an environment that has gone, except that whoever started the rollout did.
		trusted := ro.StartedBy == s.caller.Name || role != v1alpha1.RoleViewer
		for _, entry := range ro.Entries {
			if env, exists := byUID[entry.UID]; exists && !s.reaches(role, env) || !exists && !trusted {
				return true
			}
		}
		return ro.Cargo.From != "" && !trusted && !slices.Contains(sources, ro.Cargo.From)
	}), err
}

// findRolloutFor is findRollout for a caller who needs role for every target. One that they may not see is as one that is absent.
func (s *Session) findRolloutFor(ctx context.Context, tx *store.Tx, role v1alpha1.Role, tenant, ref string) (none store.Rollout, _ error) {
	if !s.limitedTo(role, tenant) {
		return findRollout(ctx, tx, tenant, ref)
	}
	rollouts, err := rolloutsNamed(ctx, tx, tenant, ref)
	for _, needed := range []v1alpha1.Role{v1alpha1.RoleViewer, role} {
		if err == nil {
			rollouts, err = s.rolloutsReached(ctx, tx, needed, tenant, rollouts)
		}
	}
	open := slices.DeleteFunc(slices.Clone(rollouts), func(ro store.Rollout) bool { return ro.Phase.Finished() })
	switch {
	case err != nil:
		return none, err
	case len(open) > 1:
		return none, errSeveralRollouts(tenant, len(open))
	case len(open) == 1:
		return open[0], nil
	case len(rollouts) > 0:
		return rollouts[0], nil
	}
	return none, fail(ErrForbidden, "tenant %s has no rollout %.80q whose targets your role %s all reaches; "+
		"stackbridge whoami shows its limits", tenant, ref, role)
}

// rolloutsNamed lists those that ref may stand for, newest first.
func rolloutsNamed(ctx context.Context, tx *store.Tx, tenant, ref string) ([]store.Rollout, error) {
	if ref == v1alpha1.CurrentRollout {
		return tx.RecentRollouts(ctx, tenant, listedRollouts)
	}
	ro, err := tx.FindRollout(ctx, tenant, ref)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return []store.Rollout{ro}, err
}

// MayRollout is [Session.May] for all targets of a rollout.
func (s *Session) MayRollout(ctx context.Context, role v1alpha1.Role, tenant, ref string) (bool, error) {
	if !s.limitedTo(role, tenant) {
		return s.caller.Has(role, tenant), nil
	}
	_, err := view(ctx, s, func(tx *store.Tx) (store.Rollout, error) { return s.findRolloutFor(ctx, tx, role, tenant, ref) })
	return allowed(err)
}
