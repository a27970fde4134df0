package revision

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// content stands for all that a revision would release or loosen. An approval is for that.
type content struct{ documents, pins string }

func (c content) digest() string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(c.documents+c.pins)))
}

func contentOf(r store.Revision, in store.Inputs) (content, error) {
	e, err := resolve.Environment(in.Environment)
	if err != nil {
		return content{}, err
	}
	cluster, err := resolve.Cluster(in.Cluster)
	if err != nil {
		return content{}, err
	}
	var pins []string
	for _, pin := range r.Pins {
		pins = append(pins, fmt.Sprintln(string(plain.Encode(pin.FloatingRef)), pin.Resolved, pin.Digest))
	}
	slices.Sort(pins)
	documents := plain.Encode([]any{e.ReleaseDigest(), r.StackVersion, in.Stack, terms(cluster, e.Tenant), in.Loan, r.Rules})
	return content{fmt.Sprintf("%x", sha256.Sum256(documents)), fmt.Sprint(pins)}, nil
}

// stored reads a revision with its content. The rules that one has asked for are no part of that once it has passed.
func (k Keeper) stored(ctx context.Context, env store.Environment, number int) (store.Revision, content, error) {
	if number == 0 {
		return store.Revision{}, content{}, nil
	}
	r, in, err := k.Tx.RevisionWithInputs(ctx, env, number)
	if err != nil {
		return r, content{}, err
	}
	if !r.Held {
		r.Rules = nil
	}
	c, err := contentOf(r, in)
	return r, c, err
}

// encounter is what the gate makes of a new revision.
type encounter struct {
	gate.Result
	gate.Waiting
}

// meet asks the gate. It returns e with the approvals that its content has already.
func (k Keeper) meet(
	ctx context.Context, env store.Environment, e Entry, waiting store.Revision,
) (none encounter, _ store.Revision, _ error) {
	r := e.Revision
	described, problem, err := k.describe(ctx, env, r, e.Documents)
	if err != nil || problem != "" {
		// Nobody should have to approve it in order to see it fail.
		return encounter{Result: gate.Result{Phase: v1alpha1.PhaseFailed, Message: problem}}, r, err
	}
	is, err := contentOf(r, e.Documents)
	if err != nil {
		return none, r, err
	}
	running, runs, err := k.stored(ctx, env, env.Running())
	if err != nil {
		return none, r, err
	}
	described.Since = r.Number
	described.Wanted = env.Gating.Wanted
	switch {
	case waiting.Held && described.Digest == env.Gating.Waiting.Digest:
		described.Since = env.Gating.Waiting.Since
		r.Authors = waiting.Authors
		r.Given = waiting.Given
	case is == runs:
		r.Authors = running.Authors
		r.Given = running.Given
	default:
		r.Given = r.Given.NotBy(r.Authors)
	}
	c := candidate(env, r, k.Tx.Now())
	c.Repair = is == runs && !running.ReadyAt.IsZero()
	// An adoption takes its pins from what runs already.
	if r.Cause == v1alpha1.CauseAdopt && is.documents == runs.documents {
		c.Approvals = c.Rules.Approvals
	}
	if e.WayBack && !c.Repair {
		if c.Repair, err = k.ranBefore(ctx, env, is); err != nil {
			return none, r, err
		}
	}
	described.Unresolved = len(described.Unpinned) > 0 && len(r.Given) == 0
	return encounter{gate.Check(c), described}, r, nil
}

// ranBefore reports whether a rollback would restore c.
func (k Keeper) ranBefore(ctx context.Context, env store.Environment, c content) (bool, error) {
	ready, err := k.Tx.LastReadyUnlike(ctx, env, env.Running())
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, had, err := k.stored(ctx, env, ready.Number)
	return had == c, err
}

// describe says what r has, or else why it cannot be rendered.
func (k Keeper) describe(
	ctx context.Context, env store.Environment, r store.Revision, in store.Inputs,
) (w gate.Waiting, problem string, err error) {
	if in.Answers, err = k.Tx.Answers(ctx, env.Tenant, env.Name, r.Pins); err != nil {
		return w, "", err
	}
	plan, renderErr := resolve.Plan(r, in)
	if renderErr != nil {
		return w, renderErr.Error(), nil //nolint:nilerr // It is that revision's failure.
	}
	c, err := contentOf(r, in)
	w = gate.Waiting{Digest: c.digest(), Hotfix: r.Cause == v1alpha1.CauseHotfix}
	for _, ref := range plan.Unpinned() {
		w.Unpinned = append(w.Unpinned, ref.String())
	}
	return w, "", err
}

// Pin gives the revision that waits pins that it lacks, so that what is reviewed is what goes.
// Once somebody has approved, its content stays as they saw it.
func (k Keeper) Pin(ctx context.Context, env store.Environment, found []v1alpha1.Pin) error {
	r, in, err := k.Tx.RevisionWithInputs(ctx, env, env.Latest)
	if err != nil {
		return err
	}
	waiting := *env.Gating.Waiting
	if len(r.Given) == 0 && len(found) > 0 {
		pinned := r
		pinned.Pins = slices.Concat(r.Pins, found)
		described, problem, err := k.describe(ctx, env, pinned, in)
		if err != nil {
			return err
		}
		if problem == "" {
			r = pinned
			waiting.Digest = described.Digest
			waiting.Unpinned = described.Unpinned
		}
		if err := k.Tx.PinHeld(ctx, env, r.Number, r.Pins); err != nil {
			return err
		}
	}
	waiting.Unresolved = false
	env.Gating.Waiting = &waiting
	_, err = k.advance(ctx, env, r)
	return err
}
