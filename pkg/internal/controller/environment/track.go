package environment

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// track acts on what the trackers have fetched. It reports whether the active revision has a new plan.
func (p *pass) track(ctx context.Context, sightings []engine.Fetch) (pinned bool, err error) {
	if err := p.noteCharts(ctx); err != nil {
		return false, err
	}
	if pinned, err = p.pin(ctx, sightings); pinned || err != nil {
		return pinned, err
	}
	if pinned, err = p.seekCommits(ctx, sightings); pinned || err != nil {
		return pinned, err
	}
	awaited := func(s engine.Fetch) bool { return s.Pending() && !p.env.Refresh.Scopes.Excludes(s.Ref) }
	switch {
	case p.refreshing() && !slices.ContainsFunc(sightings, awaited):
		return false, p.finishRefresh(ctx)
	case !p.refreshing() && p.state.Phase != v1alpha1.PhaseProgressing:
		// Waiting for the verdict keeps a busy branch from superseding every revision.
		return false, p.update(ctx)
	}
	return false, nil
}

// pin gives the active revision the pins that it lacks, once all of them are known.
func (p *pass) pin(ctx context.Context, sightings []engine.Fetch) (bool, error) {
	missing := p.plan.Unpinned()
	if len(missing) == 0 || p.state.Phase != v1alpha1.PhaseProgressing && p.revision.OnFailure != v1alpha1.OnFailureContinue {
		return false, nil
	}
	// What runs can stand in only for a tag or an exact version.
	if slices.ContainsFunc(sightings, func(s engine.Fetch) bool {
		return slices.Contains(missing, s.Ref) && (s.Pending() || s.Problem != "" && !s.Ref.Exact)
	}) {
		return false, nil
	}
	r, err := p.read(ctx, p.revision.Number)
	if err != nil {
		return false, err
	}
	running, err := p.running(ctx, r)
	if err != nil {
		return false, err
	}
	var complete bool
	if r.Pins, complete = pins.Complete(p.revision.Pins, missing, append(running, pins.Heads(nil, sightings)...)); !complete {
		return false, nil
	}
	if r.Pins, err = p.settled(ctx, r); err != nil {
		return false, err
	}
	return p.replan(ctx, r)
}

// replan renders the active revision again, with r's pins. It reports whether that has a new plan.
func (p *pass) replan(ctx context.Context, r request) (_ bool, err error) {
	all := r.Pins
	if r.inputs.Answers, err = p.answers(ctx, all); err != nil {
		return false, err
	}
	plan, fault := p.render(r)
	if fault == nil {
		if fault, err = p.checkExposures(ctx, r, plan); err != nil {
			return false, err
		}
	}
	if _, lacksConsent := errors.AsType[consentError](fault); lacksConsent && p.state.Phase == v1alpha1.PhaseProgressing {
		// A retry inherits the pins, and so can show the losses to whoever consents.
		if err := p.lease.Do(ctx, func(tx *store.Tx) error { return tx.Pin(ctx, p.env, r.Number, all, p.plan) }); err != nil {
			return false, err
		}
	}
	if fault != nil {
		// Only now is it known which applications a config server lists.
		return false, p.save(ctx, p.failed(fault.Error()), false)
	}
	return true, p.lease.Do(ctx, func(tx *store.Tx) error { return tx.Pin(ctx, p.env, r.Number, all, plan) })
}

// update follows the references that have moved, where the environment does so by itself.
func (p *pass) update(ctx context.Context) error {
	floats := slices.ContainsFunc(p.env.Status.Heads, func(h pins.Head) bool { return !h.Exact })
	if !floats || p.env.Active == p.env.Requested && p.revision.Updates != v1alpha1.UpdatesAuto {
		return nil
	}
	r, err := p.moved(ctx, nil, v1alpha1.CauseUpdate, actor)
	if r == nil {
		return err
	}
	return p.commit(ctx, r, func(*store.Tx) error { return nil })
}

// moved returns the present revision anew, with pins at the heads, or nil if it has those. A pin that is set aside is no move.
func (p *pass) moved(ctx context.Context, scopes pins.Scopes, cause v1alpha1.Cause, by string) (*request, error) {
	inScope := slices.DeleteFunc(slices.Clone(p.env.Status.Heads), func(h pins.Head) bool { return scopes.Excludes(h.FloatingRef) })
	follow := pins.Follow
	if cause == v1alpha1.CauseRefresh {
		follow = pins.Refresh
	}
	heads := pins.Except(inScope, p.env.Aside.Fields.Pins())
	current := func(have []v1alpha1.Pin) bool { return pins.Equal(have, follow(have, heads)) }
	settled := p.env.Active == p.env.Latest || len(scopes) > 0
	if len(heads) == 0 || !p.env.Gate(cause).Open() || settled && current(p.revision.Pins) {
		return nil, nil
	}
	r, err := p.present(ctx)
	heads = pins.Except(heads, r.aside.Fields.Pins())
	if err != nil || current(r.Pins) || cause == v1alpha1.CauseUpdate && r.Updates != v1alpha1.UpdatesAuto {
		return nil, err
	}
	// One that cannot be rendered would only fail again.
	resolved, _ := resolve.Model(r.Revision, r.inputs)
	if resolved == nil {
		return nil, nil
	}
	next := resolved.Needs(follow(r.Pins, heads))
	if pins.Equal(next, r.Pins) {
		return nil, nil
	}
	// A fix takes along the innocent pins that were undone with what it corrects.
	heads = pins.Except(inScope, r.aside.After(next).Fields.Pins())
	r.Pins = resolved.Needs(follow(next, heads))
	return r.again(cause, by), nil
}

// refreshing reports whether someone waits for the references to be resolved again.
func (r record) refreshing() bool {
	until := r.env.Refresh.Until
	return time.Now().Before(until) && !r.env.Status.Refreshed.Equal(until) && !r.env.Deleting()
}

// askTrackers starts a refresh.
func (p *pass) askTrackers(ctx context.Context) error {
	if !p.refreshing() || p.env.Status.Asked.Equal(p.env.Refresh.Until) {
		return nil
	}
	next := p.record
	if next.env.Status.Asked = p.env.Refresh.Until; len(p.env.Refresh.Scopes) == 0 {
		next.inventory = p.inventory.Refreshing()
	}
	return p.save(ctx, next, false)
}

// refreshed names the nodes that a refresh cannot take from the cache: a chart's
// repository is asked to fetch along with the chart, and has no receipt for that.
func (r record) refreshed() map[engine.ID]bool {
	fresh := map[engine.ID]bool{}
	for _, e := range r.inventory {
		if e.Tracker() && r.refreshing() {
			for _, id := range e.After {
				fresh[id] = true
			}
		}
	}
	return fresh
}

func (p *pass) finishRefresh(ctx context.Context) error {
	standing := p.env.Status
	if !standing.Asked.Equal(p.env.Refresh.Until) {
		return nil
	}
	r, err := p.moved(ctx, p.env.Refresh.Scopes, v1alpha1.CauseRefresh, p.env.Refresh.By)
	if err != nil {
		return err
	}
	standing.Refreshed = standing.Asked
	return p.commit(ctx, r, func(tx *store.Tx) error { return tx.SetStatus(ctx, p.env, standing) })
}
