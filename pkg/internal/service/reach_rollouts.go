package service

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// visibleRollouts leaves out each of a tenant's rollouts that names an environment which the caller may not see.
func (s *Session) visibleRollouts(ctx context.Context, tx *store.Tx, tenant string, rollouts []store.Rollout) ([]store.Rollout, error) {
	if s.caller.Has(v1alpha1.RoleViewer, tenant) {
		return rollouts, nil
	}
	envs, err := tx.Environments(ctx, tenant)
	byUID, byName := map[string]bool{}, map[string]bool{}
	for _, env := range envs {
		byUID[env.UID] = s.reaches(v1alpha1.RoleViewer, env)
		byName[env.Name] = byUID[env.UID]
	}
	return slices.DeleteFunc(rollouts, func(ro store.Rollout) bool {
		// Nothing says who reached an environment that has gone, except that whoever started the rollout did.
		own := ro.StartedBy == s.caller.Name
		for _, entry := range ro.Entries {
			if seen, exists := byUID[entry.UID]; !seen && (exists || !own) {
				return true
			}
		}
		return ro.Cargo.From != "" && !own && !byName[ro.Cargo.From]
	}), err
}

// findRolloutFor is findRollout for a caller who needs role for every target. One that they may not see is as one that is absent.
func (s *Session) findRolloutFor(ctx context.Context, tx *store.Tx, role v1alpha1.Role, tenant, ref string) (none store.Rollout, _ error) {
	if !s.limitedTo(role, tenant) {
		return findRollout(ctx, tx, tenant, ref)
	}
	ro, err := s.findVisibleRollout(ctx, tx, tenant, ref)
	if err != nil {
		return none, err
	}
	targets, err := targetsOf(ctx, tx, ro)
	if err != nil {
		return none, err
	}
	if held, err := s.holds(ctx, tx, role, slices.Collect(maps.Values(targets))...); err != nil || held {
		return ro, err
	}
	return none, fail(ErrForbidden, "your role %s does not reach every target of rollout %d; stackbridge whoami shows its limits",
		role, ro.Number)
}

func (s *Session) findVisibleRollout(ctx context.Context, tx *store.Tx, tenant, ref string) (none store.Rollout, _ error) {
	rollouts, err := rolloutsNamed(ctx, tx, tenant, ref)
	if err == nil {
		rollouts, err = s.visibleRollouts(ctx, tx, tenant, rollouts)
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
	return none, fail(ErrForbidden, "your roles reach no rollout %.80q in tenant %s; stackbridge whoami shows their limits", ref, tenant)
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
