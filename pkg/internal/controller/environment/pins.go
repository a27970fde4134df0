package environment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// finalPins gives the pins that req is rendered with. Only a tag or version that is new has the history read.
func (r *reconcile) finalPins(ctx context.Context, req request) ([]v1alpha1.Pin, error) {
	withDigests := pins.AddDigests(req.Pins, r.heads())
	if !pins.HasNewContent(withDigests, r.Revision.Pins) {
		return withDigests, nil
	}
	earlier := slices.Clone(r.Revision.Pins)
	if req.Number == 1 {
		return pins.MarkMoved(withDigests, earlier), nil
	}
	err := r.Store.View(ctx, func(tx *store.Tx) error {
		revisions, err := tx.Revisions(ctx, r.Env, 0)
		for _, revision := range slices.Backward(revisions) {
			if revision.Number < req.Number {
				earlier = append(earlier, revision.Pins...)
			}
		}
		return err
	})
	return pins.MarkMoved(withDigests, earlier), err
}

// runningHeads gives heads for the tags and exact versions that req's components read already, as they do in a revision that
// has no pin for them. These come before the trackers' word: such a tag may have moved or vanished since.
func (r *reconcile) runningHeads(ctx context.Context, req request) (heads []pins.Head, err error) {
	if req.Number == 1 {
		return nil, nil
	}
	resolved, _ := resolve.Model(req.Revision, req.inputs)
	if resolved == nil {
		return nil, nil
	}
	live, err := delivery.LivePins(ctx, r.Objects.Cache, resolved)
	for _, pin := range live {
		if pin.Exact {
			heads = append(heads, pins.Head{Pin: pin})
		}
	}
	return heads, err
}

func (r *reconcile) heads() []pins.Head { return pins.HeadsStatus.Get(r.Features()) }

// recordChartDigests gives the active revision the digests of the charts that Flux cannot pin by digest.
func (r *reconcile) recordChartDigests(ctx context.Context) (outcome, error) {
	lacking := slices.DeleteFunc(pins.MissingChartPins(r.Revision.Pins, r.heads()), func(pin v1alpha1.Pin) bool {
		return !slices.ContainsFunc(r.Plan.Nodes, func(n engine.Node) bool {
			return n.Reads == pin.FloatingRef || n.Tracks == pin.FloatingRef
		})
	})
	if len(lacking) == 0 {
		return proceed, nil
	}
	next := r.Snapshot
	next.Revision.Pins = slices.Concat(r.Revision.Pins, lacking)
	return outcome{change: &change{next: &next, rows: r.pinning(ctx, next.Revision.Pins, r.Plan)}}, nil
}

func (r *reconcile) pinning(ctx context.Context, all []v1alpha1.Pin, plan engine.Plan) func(*store.Tx) error {
	return func(tx *store.Tx) error { return tx.Pin(ctx, r.Env, r.Revision.Number, all, plan) }
}

// completePins gives the active revision the pins that it lacks, once all of them are known.
func (r *reconcile) completePins(ctx context.Context) (outcome, error) {
	missing, fetches := r.Plan.Unpinned(), r.decided.Decision.Fetches
	if len(missing) == 0 || !r.Progressing() && r.Revision.OnFailure != v1alpha1.OnFailureContinue {
		return proceed, nil
	}
	// What runs can stand in only for a tag or an exact version.
	if slices.ContainsFunc(fetches, func(f engine.Fetch) bool {
		return slices.Contains(missing, f.Ref) && (f.Pending() || f.Problem != "" && !f.Ref.Exact)
	}) {
		return proceed, nil
	}
	req, err := r.readRequest(ctx, r.Revision.Number)
	if err != nil {
		return proceed, err
	}
	running, err := r.runningHeads(ctx, req)
	if err != nil {
		return proceed, err
	}
	var complete bool
	if req.Pins, complete = pins.Complete(r.Revision.Pins, missing, append(running, pins.Heads(nil, fetches)...)); !complete {
		return proceed, nil
	}
	if req.Pins, err = r.finalPins(ctx, req); err != nil {
		return proceed, err
	}
	return r.replan(ctx, req)
}

// replan renders the active revision again, with req's pins. That can fail it: only now is it known what a config server lists.
func (r *reconcile) replan(ctx context.Context, req request) (outcome, error) {
	plan, err := r.render(ctx, req)
	if rejection, ok := errors.AsType[*rejectedError](err); ok {
		out := saving(r.Failed(rejection.message))
		if rejection.needsConsent && r.Progressing() {
			// A retry inherits the pins, and so can show the losses to whoever consents.
			out.change.rows = r.pinning(ctx, req.Pins, r.Plan)
		}
		return out, nil
	} else if err != nil {
		return proceed, err
	}
	return startingOver(change{rows: r.pinning(ctx, req.Pins, plan)}), nil
}

// findLostCommits deals with pinned commits that are on no branch, which is where Flux looks for a hash.
// It has such a commit read by its tag if one leads there. Otherwise a rollback fails at once.
func (r *reconcile) findLostCommits(ctx context.Context) (outcome, error) {
	if !r.Progressing() {
		return proceed, nil
	}
	fetches := r.decided.Decision.Fetches
	for _, n := range r.Plan.Nodes {
		seen, failing := r.observed.nodes[n.ID], !r.State.Nodes[n.ID].FailingSince.IsZero()
		if !failing || seen.Status != engine.Failing || !readiness.LacksCommit(seen.Message) {
			continue
		}
		url, commit := render.Commit(n)
		if commit == "" {
			continue
		}
		if byTag, changed := pins.ReadByTag(r.Revision.Pins, pins.Heads(nil, fetches), url, commit); changed {
			req, err := r.readRequest(ctx, r.Revision.Number)
			if err != nil {
				return proceed, err
			}
			req.Pins = byTag
			return r.replan(ctx, req)
		}
		fetching := slices.ContainsFunc(fetches, func(f engine.Fetch) bool { return f.Ref.URL == url && f.Pending() })
		// What failed for an earlier revision gets its retry first.
		e := r.Inventory[n.ID]
		tried := e.Revision == r.Revision.Number && seen.Receipt == e.Receipt && e.Pending == ""
		if r.Revision.Restores != 0 && tried && !fetching {
			return saving(r.Failed(fmt.Sprintf("commit %s is on no branch of %s, and Flux no longer holds it; "+
				"push it to a branch and roll back again, or choose another revision", commit, url))), nil
		}
	}
	return proceed, nil
}
