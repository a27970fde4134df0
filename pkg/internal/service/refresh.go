package service

import (
	"context"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// refreshWithin stays below the idle timeout of common proxies.
const refreshWithin = 50 * time.Second

// Refresh has Flux resolve an environment's floating references again, and waits for
// that. If one has moved, the controller requests a revision on the caller's behalf.
func (s *Session) Refresh(ctx context.Context, tenant, name string) (none v1alpha1.RefreshResult, err error) {
	if err := s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name); err != nil {
		return none, err
	}
	asked, err := edit(ctx, s, tenant, func(tx *store.Tx) (store.Environment, error) {
		env, err := undeleted(ctx, tx, tenant, name)
		if err != nil {
			return env, err
		}
		if err := revision.CheckGate(env, v1alpha1.CauseRefresh); err != nil {
			return env, err
		}
		return s.askRefresh(ctx, tx, env, nil)
	})
	if err != nil {
		return none, err
	}

	var result v1alpha1.RefreshResult
	late, err := s.awaitRefreshes(ctx, []store.Environment{asked}, func(tx *store.Tx, asked store.Environment) (bool, error) {
		env, err := undeleted(ctx, tx, tenant, name)
		if err != nil || !refreshed(asked, env) {
			return false, err
		}
		undone, err := resolve.Aside(ctx, tx, env)
		if err != nil {
			return false, err
		}
		result.Revision = revision.Ref(env, env.Requested)
		result.Revision.New = env.RequestedSince(asked)
		if !result.Revision.New && len(undone.Fields.Pins()) == 0 {
			// It wants nothing of what is set aside, and so waits for what runs.
			result.Revision.Revision = env.Latest
		}
		result.Revision.Notice = revision.AsideNotice(env, undone.Fields)
		rev, err := tx.Revision(ctx, env, result.Revision.Revision)
		result.Pins = pins.Statuses(rev.Pins, pins.HeadsStatus.Get(env.Status.Features))
		return true, err
	})
	if len(late) > 0 {
		return none, fail(ErrUnavailable, "Flux has not fetched the sources within %s, so the pins stay; see: %s",
			refreshWithin, phrase.Command(tenant, "status", name))
	}
	return result, err
}

// askRefresh returns env with its new request. That takes the place of one that is under way, and so covers it too.
func (s *Session) askRefresh(ctx context.Context, tx *store.Tx, env store.Environment, scopes pins.Scopes) (store.Environment, error) {
	now, last := time.Now(), env.Refresh
	if now.Before(last.Until) && pins.RefreshedStatus.Get(env.Status.Features).Before(last.Until) {
		scopes = scopes.Join(last.Scopes)
	}
	// The clock of another server may be ahead, and the later request must be the later time.
	bounds := []time.Time{now.Add(refreshWithin).Truncate(time.Microsecond), last.Until.Add(time.Microsecond)}
	until := slices.MaxFunc(bounds, time.Time.Compare)
	env.Refresh = store.Refresh{By: s.caller.Name, Makers: s.caller.Makers, Until: until, Scopes: scopes}
	return env, tx.SetRefresh(ctx, env, env.Refresh)
}

// refreshed reports whether the refresh that was asked for, or a later one, is done.
func refreshed(asked, now store.Environment) bool {
	return !pins.RefreshedStatus.Get(now.Status.Features).Before(asked.Refresh.Until)
}

// awaitRefreshes calls settle for each of asked until it reports true, and returns those whose time ran out first.
func (s *Session) awaitRefreshes(
	ctx context.Context, asked []store.Environment, settle func(*store.Tx, store.Environment) (bool, error),
) ([]store.Environment, error) {
	changed := wake.NewSignal()
	defer s.store.Subscribe(func(c store.Change) {
		if slices.ContainsFunc(asked, func(env store.Environment) bool { return c.Concerns(env.Cluster, env.Namespace) }) {
			changed.Send()
		}
	})()
	for open := asked; ; {
		// The clock is read first, so whatever is called late was seen after its time.
		now := time.Now()
		var err error
		open, err = view(ctx, s, func(tx *store.Tx) (still []store.Environment, err error) {
			for _, env := range open {
				if settled, err := settle(tx, env); err != nil {
					return nil, err
				} else if !settled {
					still = append(still, env)
				}
			}
			return still, nil
		})
		hasTime := func(env store.Environment) bool { return now.Before(env.Refresh.Until) }
		if !slices.ContainsFunc(open, hasTime) || !changed.Wait(ctx, pollInterval) {
			return open, err
		}
	}
}
