package revision

import (
	"bytes"
	"context"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// frozen is all that a revision is made from.
type frozen struct {
	aside.Documents
	revision store.Revision
	inputs   store.Inputs
}

func (r Reviser) frozen(ctx context.Context, env store.Environment, number int) (f frozen, err error) {
	if f.revision, f.inputs, err = r.tx.RevisionWithInputs(ctx, env, number); err == nil {
		f.Documents, err = resolve.Documents(ctx, r.tx, env, number)
	}
	return f, err
}

func (f frozen) sameAs(other frozen) bool {
	return !f.Differs(other.Documents) && bytes.Equal(f.inputs.Cluster, other.inputs.Cluster) && sameLoan(f.inputs.Loan, other.inputs.Loan)
}

// baseOf finds the revision to which a held one has added its change. A repeat adds none, and nothing builds on a rejected one.
func (r Reviser) baseOf(ctx context.Context, env store.Environment, number int) (int, error) {
	own, has, err := r.Keeper().stored(ctx, env, number)
	for err == nil && own.Held {
		var had content
		own, had, err = r.Keeper().stored(ctx, env, own.Number-1)
		if own.Phase == v1alpha1.PhaseRejected {
			return env.Running(), err
		}
		if had != has {
			break
		}
	}
	return own.Number, err
}

// HotfixParameters submits what runs with the values that q's inputs, the stored ones, have for the named parameters.
func (r Reviser) HotfixParameters(ctx context.Context, q Request, names []string) (Result, error) {
	fix, err := r.frozen(ctx, q.Env, q.Env.Running())
	if err != nil {
		return Result{}, err
	}
	running := fix
	fix.Documents = fix.WithParameters(names, q.Inputs.documents())
	if fix.sameAs(running) {
		// It has nothing to hurry, and must not cost the revision that waits its approvals.
		q.Cause = v1alpha1.CauseSet
		result, err := r.Propose(ctx, q)
		result.Notice = phrase.Sentences(fmt.Sprintf("revision %d has these values already", running.revision.Number), result.Notice)
		if !result.New {
			result.Revision = running.revision.Number
			result.Awaits = ""
			result.Suspended = false
		}
		return result, err
	}
	return r.hotfix(ctx, q, fix)
}

// HotfixRevision submits what runs with what a held revision has added to the one before it.
func (r Reviser) HotfixRevision(ctx context.Context, q Request, number int) (Result, error) {
	base, err := r.baseOf(ctx, q.Env, number)
	if err != nil {
		return Result{}, err
	}
	var all [3]frozen
	for i, n := range []int{q.Env.Running(), base, number} {
		if all[i], err = r.frozen(ctx, q.Env, n); err != nil {
			return Result{}, err
		}
	}
	fix, before, after := all[0], all[1], all[2]
	fix.Documents = fix.With(before.Documents, after.Documents)
	if after.revision.Cause == v1alpha1.CauseCluster {
		fix.inputs.Cluster = after.inputs.Cluster
	}
	if !sameLoan(before.inputs.Loan, after.inputs.Loan) {
		fix.inputs.Loan = after.inputs.Loan
	}
	if !gate.SameRules(before.revision.Rules, after.revision.Rules) {
		q.rules = after.revision.Rules
	}
	if q.rules == nil && fix.sameAs(all[0]) {
		return Result{}, Refuse(ErrConflict, "revision %d of %s adds nothing to the one before that does not run already; "+
			"name the one that has the fix, or its values", number, q.Env.Name)
	}
	q.Relayed = true
	q.Authors = after.revision.Authors
	q.Earlier.Shown = after.revision.Consent
	return r.hotfix(ctx, q, fix)
}

func (r Reviser) hotfix(ctx context.Context, q Request, fix frozen) (Result, error) {
	stored := q.Inputs
	// The Cluster as it is now must allow it, though a change to that may wait too.
	in, _, err := Rendered(r.inputsFrom(ctx, fix.Documents))
	if err == nil {
		in.Loan = fix.inputs.Loan
		in.Cluster, err = resolve.Cluster(fix.inputs.Cluster)
	}
	in, rendered, err := Rendered(in.unrendered(), err)
	if problems := AsProblems(err); problems != nil {
		return Result{}, Refuse(ErrConflict, "the hotfix does not fit what runs in %s without the other changes that wait: %v",
			q.Env.Name, problems)
	} else if err != nil {
		return Result{}, err
	}
	all, _ := stored.Render() // If that cannot be rendered, its pins make no difference.
	q.overtakes = !bytes.Equal(in.Stack.JSON(), stored.Stack.JSON()) || in.ownDigest() != stored.ownDigest() ||
		!pins.Equal(rendered.Pins, all.Pins) || !sameLoan(in.Loan, stored.Loan) || !gate.SameRules(q.rules, q.Env.Gating.Wanted)

	// As with what is set aside, the digest stands for the stored documents.
	in.stored = new(stored.whole())
	in.protected = stored.protected
	q.Inputs = in.WithAside(stored.Aside)
	q.Cause = v1alpha1.CauseHotfix
	result, err := r.Submit(ctx, q)
	if err != nil {
		return result, err
	}
	if q.overtakes {
		result.Notice = phrase.Sentences("the other stored changes stay behind, and go on waiting", result.Notice)
	}
	rev, err := r.tx.Revision(ctx, q.Env, result.Revision)
	if err != nil {
		return result, err
	}
	return result, r.Keeper().announce(ctx, q.Env, rev, v1alpha1.NotificationHotfix, "is a hotfix by "+r.author.Name, rev.Reason)
}
