package environment

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// settled gives the pins that r is rendered with. Only a tag or version that is new has the history read.
func (p *pass) settled(ctx context.Context, r request) ([]v1alpha1.Pin, error) {
	sharp := pins.Sharpen(r.Pins, p.env.Status.Heads)
	if !pins.Novel(sharp, p.revision.Pins) {
		return sharp, nil
	}
	earlier := slices.Clone(p.revision.Pins)
	if r.Number == 1 {
		return pins.MarkMoved(sharp, earlier), nil
	}
	err := p.store.View(ctx, func(tx *store.Tx) error {
		revisions, err := tx.Revisions(ctx, p.env, 0)
		for _, revision := range slices.Backward(revisions) {
			if revision.Number < r.Number {
				earlier = append(earlier, revision.Pins...)
			}
		}
		return err
	})
	return pins.MarkMoved(sharp, earlier), err
}

// running gives heads for the tags and exact versions that r's components read already, as they do in a revision that
// has no pin for them. These come before the trackers' word: such a tag may have moved or vanished since.
func (p *pass) running(ctx context.Context, r request) (heads []pins.Head, err error) {
	if r.Number == 1 {
		return nil, nil
	}
	resolved, _ := resolve.Model(r.Revision, r.inputs)
	if resolved == nil {
		return nil, nil
	}
	live, err := delivery.LivePins(ctx, p.objects.Cache, resolved)
	for _, pin := range live {
		if pin.Exact {
			heads = append(heads, pins.Head{Pin: pin})
		}
	}
	return heads, err
}

// noteCharts gives the active revision the digests of the charts that Flux cannot hold to one.
func (p *pass) noteCharts(ctx context.Context) error {
	planned := func(pin v1alpha1.Pin) bool {
		return slices.ContainsFunc(p.plan.Nodes, func(n engine.Node) bool { return n.Reads == pin.FloatingRef || n.Tracks == pin.FloatingRef })
	}
	lacking := slices.DeleteFunc(pins.Lacking(p.revision.Pins, p.env.Status.Heads), func(pin v1alpha1.Pin) bool { return !planned(pin) })
	if len(lacking) == 0 {
		return nil
	}
	all := slices.Concat(p.revision.Pins, lacking)
	err := p.lease.Do(ctx, func(tx *store.Tx) error { return tx.Pin(ctx, p.env, p.revision.Number, all, p.plan) })
	if err == nil {
		p.revision.Pins = all
	}
	return err
}

// seekCommits deals with those that are on no branch, which is where Flux looks for a hash. It has such a commit read by
// its tag if one leads there. Otherwise a rollback fails at once. It reports whether the active revision has a new plan.
func (p *pass) seekCommits(ctx context.Context, sightings []engine.Fetch) (bool, error) {
	if p.state.Phase != v1alpha1.PhaseProgressing {
		return false, nil
	}
	for _, n := range p.plan.Nodes {
		seen, failing := p.observed[n.ID], !p.state.Nodes[n.ID].FailingSince.IsZero()
		if !failing || seen.Status != engine.Failing || !readiness.LacksCommit(seen.Message) {
			continue
		}
		url, commit := render.Commit(n)
		if commit == "" {
			continue
		}
		if next, changed := pins.ReadByTag(p.revision.Pins, pins.Heads(nil, sightings), url, commit); changed {
			r, err := p.read(ctx, p.revision.Number)
			if err != nil {
				return false, err
			}
			r.Pins = next
			return p.replan(ctx, r)
		}
		fetching := slices.ContainsFunc(sightings, func(s engine.Fetch) bool { return s.Ref.URL == url && s.Pending() })
		// What failed for an earlier revision gets its retry first.
		e := p.inventory[n.ID]
		tried := e.Revision == p.revision.Number && seen.Receipt == e.Receipt && e.Pending == ""
		if p.revision.Restores != 0 && tried && !fetching {
			return false, p.save(ctx, p.failed(fmt.Sprintf("commit %s is on no branch of %s, and Flux no longer holds it; "+
				"push it to a branch and roll back again, or choose another revision", commit, url)), false)
		}
	}
	return false, nil
}
