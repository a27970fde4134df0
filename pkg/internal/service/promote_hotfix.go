package service

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// undoneHotfixes names the parameters whose value from set p would undo, where that needs consent:
// its source has not had the value up to the promoted revision, or p puts back what the set has replaced.
func (op operation) undoneHotfixes(ctx context.Context, env store.Environment, p promotion) (names []string, _ error) {
	lost, err := op.overruled(ctx, env, p)
	if err != nil {
		return nil, err
	}
	unknown, err := op.neverHad(ctx, env.Tenant, p.Cargo, lost)
	if err != nil {
		return nil, err
	}
	for _, o := range lost {
		undone := unknown.Has(o)
		if !undone {
			if undone, err = op.putsBack(ctx, env, p, o); err != nil {
				return nil, err
			}
		}
		if undone {
			names = append(names, o.Path[1])
		}
	}
	return names, nil
}

// putsBack reports whether p, which overrules o, brings what env would have without o, or had just before it.
func (op operation) putsBack(ctx context.Context, env store.Environment, p promotion, o v1alpha1.Override) (bool, error) {
	name := o.Path[1]
	promoted, carried := p.Cargo.Parameters[name]
	if !carried {
		_, restored, err := op.losesVersion(ctx, env, p, o)
		return restored, err
	}
	// The default that counts is that of the version which env has, since a later one may build on the fix.
	stack := p.stack
	if in, err := op.Inputs(ctx, env); err == nil {
		stack = in.Stack.Stack
	} else if !revision.IsRefusal(err) {
		return false, err
	}
	under := stack.Parameter(p.document, name)
	if o.Covers != nil {
		under = o.Covers.Value
	}
	if model.SameValue(under, promoted) {
		return true, nil
	}
	earlier, err := op.valueBefore(ctx, env, o)
	return earlier != nil && model.SameValue(earlier, promoted), err
}

// valueBefore gives the last other value that o's parameter had in env, which may have come from a set too.
func (op operation) valueBefore(ctx context.Context, env store.Environment, o v1alpha1.Override) (v1alpha1.Value, error) {
	history, err := op.tx.RevisionsUpTo(ctx, env, env.Latest, lookBack)
	if err != nil {
		return nil, err
	}
	for _, rev := range history {
		if discarded(rev) {
			continue
		}
		stack, e, err := op.documentsOf(ctx, env, rev)
		if err != nil {
			return nil, err
		}
		if value := stack.Parameter(e, o.Path[1]); !model.SameValue(value, o.Value) {
			return value, nil
		}
	}
	return nil, nil
}

func discarded(rev store.Revision) bool {
	return rev.UndoneBy != 0 || rev.Phase == v1alpha1.PhaseRejected
}

func (op operation) documentsOf(ctx context.Context, env store.Environment, rev store.Revision) (*model.Stack, *model.Environment, error) {
	documents, err := op.tx.Inputs(ctx, env, rev.Number)
	if err != nil {
		return nil, nil, err
	}
	return parsed(documents)
}

func parameterNames(overrides model.Overrides) []string {
	return mapped(overrides, func(o v1alpha1.Override) string { return o.Path[1] })
}

// overruled gives the values from set that hold in env, and that would not after p.
func (op operation) overruled(ctx context.Context, env store.Environment, p promotion) (lost model.Overrides, err error) {
	given := model.Overrides(env.Overrides).Where(func(o v1alpha1.Override) bool {
		return o.Cause == v1alpha1.CauseSet && ofParameter(o)
	})
	if len(given) == 0 || p.Cargo.From == "" {
		return nil, nil
	}
	in, err := op.Inputs(ctx, env)
	if err != nil {
		// If the documents no longer fit, nothing shows that a value is out of use.
		return given, unlessRefusal(err)
	}
	for _, o := range given {
		// It may have been rolled back.
		if !model.SameValue(in.Stack.Parameter(in.Env, o.Path[1]), o.Value) {
			continue
		}
		promoted, carried := p.Cargo.Parameters[o.Path[1]]
		undone := carried && !model.SameValue(promoted, o.Value)
		if !carried {
			if undone, _, err = op.losesVersion(ctx, env, p, o); err != nil {
				return nil, err
			}
		}
		if undone {
			lost = append(lost, o)
		}
	}
	return lost, nil
}

// losesVersion reports whether o chooses what a component reads, and p overrides that with something else.
// restored is set if that is what the component would read without o.
func (op operation) losesVersion(
	ctx context.Context, env store.Environment, p promotion, o v1alpha1.Override,
) (lost, restored bool, _ error) {
	others := func(other v1alpha1.Override) bool { return !slices.Equal(other.Path, o.Path) }
	before := model.Overrides(env.Overrides)
	after, _ := p.overrides()
	versions, err := tryMapped([]model.Overrides{before, before.Where(others), after, after.Where(others)},
		func(overrides model.Overrides) (map[string]v1alpha1.ComponentVersion, error) {
			return inputsOf(op.WholeInputs).versions(ctx, env, overrides)
		})
	if err != nil {
		return false, false, err
	}
	for name := range p.Cargo.Components {
		same := func(i, j int) bool { return reflect.DeepEqual(versions[i][name], versions[j][name]) }
		if !same(0, 1) && same(2, 3) && !same(0, 2) {
			lost = true
			restored = restored || same(1, 2)
		}
	}
	return lost, restored, nil
}

// neverHad gives those of values that no revision of the cargo's source has had, up to the cargo's own.
// Only one that was Ready, and has stayed, counts.
func (op operation) neverHad(ctx context.Context, tenant string, cargo v1alpha1.Cargo, values model.Overrides) (model.Overrides, error) {
	if len(values) == 0 {
		return nil, nil
	}
	from, err := environment(ctx, op.tx, tenant, cargo.From)
	if err != nil {
		return values, unlessRefusal(err)
	}
	history, err := op.tx.RevisionsUpTo(ctx, from, cargo.Revision, lookBack)
	if err != nil {
		return nil, err
	}
	for _, rev := range history {
		if len(values) == 0 || discarded(rev) || rev.ReadyAt.IsZero() {
			continue
		}
		stack, e, err := op.documentsOf(ctx, from, rev)
		if err != nil {
			return nil, err
		}
		values = values.Where(func(o v1alpha1.Override) bool { return !model.SameValue(stack.Parameter(e, o.Path[1]), o.Value) })
	}
	return values, nil
}

// lookBack bounds the revisions that are searched for a value or its author.
const lookBack = 200

// refuseUndoing names no value, which could be a secret.
func refuseUndoing(env store.Environment, cargo v1alpha1.Cargo, parameters []string) error {
	return revision.Refusal{Kind: ErrConflict, Remedy: revision.UndoHotfix, Reason: fmt.Sprintf(
		"this would undo a hotfix: %s has a value from set in %s that revision %d of %s lacks. "+
			"Bring the fix to %[4]s first; if it is meant to go, ", env.Name, phrase.List(parameters), cargo.Revision, cargo.From)}
}

// checkHotfixes refuses a rollout that would undo a hotfix, and names all the targets that have one.
func (op operation) checkHotfixes(ctx context.Context, cargo v1alpha1.Cargo, envs []store.Environment) error {
	var found []string
	for _, env := range envs {
		p, err := op.preparePromotion(ctx, env, cargo, v1alpha1.CauseRollout)
		var names []string
		if err == nil {
			names, err = op.undoneHotfixes(ctx, env, p)
		}
		// The start refuses a target that cannot take the change.
		if unlessRefusal(err) != nil {
			return err
		}
		if len(names) > 0 {
			found = append(found, fmt.Sprintf("%s (%s)", env.Name, strings.Join(names, ", ")))
		}
	}
	if len(found) == 0 {
		return nil
	}
	const most = 20
	return revision.Refusal{Kind: ErrConflict, Remedy: revision.UndoHotfix, Reason: fmt.Sprintf(
		"this would undo a hotfix in %s, so nothing was started. Bring the fix to %s first; if it is meant to go, ",
		phrase.ListOf(found, most), cargo.From)}
}

// checkHotfixesSince refuses to undo what has been set since a rollout started, which its consent cannot cover.
func (op operation) checkHotfixesSince(ctx context.Context, ro store.Rollout, env store.Environment, p promotion) error {
	recent := func(o v1alpha1.Override) bool { return o.Cause == v1alpha1.CauseSet && o.At.After(ro.StartedAt) }
	if !slices.ContainsFunc(env.Overrides, recent) {
		return nil
	}
	lost, err := op.overruled(ctx, env, p)
	lost = lost.Where(recent)
	if err == nil && len(lost) > 0 {
		return fail(ErrConflict, "%s has been changed since the rollout started", lost[0].Field())
	}
	return err
}
