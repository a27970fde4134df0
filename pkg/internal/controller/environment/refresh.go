package environment

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// startRefresh asks the trackers to fetch, once for each refresh.
func (r *reconcile) startRefresh(context.Context) (outcome, error) {
	if !r.Refreshing() || r.refreshStarted() {
		return proceed, nil
	}
	next := r.Snapshot
	pins.AskedStatus.Set(&next.Env.Status.Features, r.Env.Refresh.Until)
	if len(r.Env.Refresh.Scopes) == 0 {
		next.Inventory = r.Inventory.Refreshing()
	}
	return saving(next), nil
}

func (r *reconcile) refreshStarted() bool {
	return pins.AskedStatus.Get(r.Features()).Equal(r.Env.Refresh.Until)
}

// refreshedNodes names those that a refresh cannot take from the cache: a chart's
// repository is asked to fetch along with the chart, and has no receipt for that.
func (r *reconcile) refreshedNodes() driver.Fresh {
	fresh := driver.Fresh{}
	for _, e := range r.Inventory {
		if e.Tracker() && r.Refreshing() {
			for _, id := range e.After {
				fresh[id] = true
			}
		}
	}
	return fresh
}

// finishRefresh requests a revision for what has moved, once every tracker of the refresh has fetched.
func (r *reconcile) finishRefresh(ctx context.Context) (outcome, error) {
	if !r.Refreshing() {
		return proceed, nil
	}
	refresh := r.Env.Refresh
	awaited := func(f engine.Fetch) bool { return f.Pending() && !refresh.Scopes.Excludes(f.Ref) }
	if !r.refreshStarted() || slices.ContainsFunc(r.decided.Decision.Fetches, awaited) {
		return outcome{stop: true}, nil
	}
	req, err := r.moved(ctx, refresh.Scopes, v1alpha1.CauseRefresh, refresh.By)
	if err != nil {
		return proceed, err
	}
	if req != nil {
		req.origin = refresh.Origin
		req.makers = refresh.Makers
	}
	next := r.Snapshot
	pins.RefreshedStatus.Set(&next.Env.Status.Features, refresh.Until)
	return outcome{change: &change{next: &next, request: req}, stop: true}, nil
}

// followReferences requests a revision for the references that have moved, where the environment does so by itself.
// Waiting for the verdict keeps a busy branch from superseding every revision.
func (r *reconcile) followReferences(ctx context.Context) (outcome, error) {
	floats := slices.ContainsFunc(r.heads(), func(h pins.Head) bool { return !h.Exact })
	if r.Progressing() || !floats || r.Env.Active == r.Env.Requested && r.Revision.Updates != v1alpha1.UpdatesAuto {
		return proceed, nil
	}
	req, err := r.moved(ctx, nil, v1alpha1.CauseUpdate, actor)
	return outcome{change: &change{request: req}}, err
}

// moved returns the requested revision anew, with pins at the heads, or nil if it has those. A pin that is set aside is no move.
func (r *reconcile) moved(ctx context.Context, scopes pins.Scopes, cause v1alpha1.Cause, by string) (*request, error) {
	inScope := slices.DeleteFunc(slices.Clone(r.heads()), func(h pins.Head) bool { return scopes.Excludes(h.FloatingRef) })
	follow := pins.Follow
	if cause == v1alpha1.CauseRefresh {
		follow = pins.Refresh
	}
	heads := pins.Except(inScope, aside.Stored.Get(r.Env.Features).Fields.Pins())
	current := func(have []v1alpha1.Pin) bool { return pins.Equal(have, follow(have, heads)) }
	settled := r.Env.LatestIsActive() || len(scopes) > 0
	if len(heads) == 0 || !r.mayRequest(cause) || settled && current(r.Revision.Pins) {
		return nil, nil
	}
	req, err := store.Read(ctx, r.Store, func(tx *store.Tx) (request, error) { return readBase(ctx, tx, r.Env) })
	heads = pins.Except(heads, req.aside.Fields.Pins())
	if err != nil || current(req.Pins) || cause == v1alpha1.CauseUpdate && req.Updates != v1alpha1.UpdatesAuto {
		return nil, err
	}
	// One that cannot be rendered would only fail again.
	resolved, _ := resolve.Model(req.Revision, req.inputs)
	if resolved == nil {
		return nil, nil
	}
	next := resolved.PinsInUse(follow(req.Pins, heads))
	if pins.Equal(next, req.Pins) {
		return nil, nil
	}
	// A fix takes along the innocent pins that were undone with what it corrects.
	heads = pins.Except(inScope, req.aside.After(next).Fields.Pins())
	req.Pins = resolved.PinsInUse(follow(next, heads))
	return req.again(cause, by), nil
}
