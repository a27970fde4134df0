package resolve

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Aside gives what env keeps out of its revisions. Where its last rollback has stored nothing, that is worked out.
func Aside(ctx context.Context, tx *store.Tx, env store.Environment) (aside.State, error) {
	if !env.RolledBack() || aside.Stored.Get(env.Features).Revision != 0 {
		return aside.Stored.Get(env.Features), nil
	}
	history, err := history(ctx, tx, env, env.Latest, env.Requested)
	if err != nil {
		return aside.State{}, err
	}
	return aside.AfterRollback(env.Latest, aside.Undo{Stored: history[1], History: history}.Fields()), nil
}

// Documents reads those of a revision.
func Documents(ctx context.Context, tx *store.Tx, env store.Environment, number int) (aside.Documents, error) {
	r, in, err := tx.RevisionWithInputs(ctx, env, number)
	return aside.Documents{
		Revision: number, Environment: in.Environment, Stack: in.Stack, StackVersion: r.StackVersion, OwnStack: r.OwnStack, Pins: r.Pins,
	}, err
}

func history(ctx context.Context, tx *store.Tx, env store.Environment, numbers ...int) ([]aside.Documents, error) {
	all := make([]aside.Documents, len(numbers))
	for i, number := range numbers {
		var err error
		if all[i], err = Documents(ctx, tx, env, number); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Undo reads all that tells what a rollback to the given revision sets aside. What waits at the gate has not run, and is not undone.
func Undo(ctx context.Context, tx *store.Tx, env store.Environment, target int) (aside.Undo, error) {
	return UndoUpTo(ctx, tx, env, target, env.Passed().Requested)
}

// UndoUpTo reads all that tells what the revisions after target, and up to last, have brought.
func UndoUpTo(ctx context.Context, tx *store.Tx, env store.Environment, target, last int) (u aside.Undo, err error) {
	earlier, err := Aside(ctx, tx, env)
	if err != nil {
		return u, err
	}
	later, err := tx.Revisions(ctx, env, target)
	if err != nil {
		return u, err
	}
	numbers := []int{target}
	for _, r := range slices.Backward(later) {
		if r.Number < last {
			numbers = append(numbers, r.Number)
		}
	}
	if u.History, err = history(ctx, tx, env, append(numbers, last)...); err != nil {
		return u, err
	}
	u.Earlier = earlier.Fields
	if u.Stored, err = stored(ctx, tx, env); err != nil {
		return u, err
	}
	u.Stored.Pins = slices.Concat(u.Earlier.Pins(), u.History[len(u.History)-1].Pins)
	return u, nil
}

// stored reads env's document with its overrides, and the Stack that goes with it.
func stored(ctx context.Context, tx *store.Tx, env store.Environment) (none aside.Documents, err error) {
	e, err := Environment(env.Document)
	if err != nil {
		return none, err
	}
	overrides := model.Overrides(env.Overrides)
	version, err := tx.Stack(ctx, env.Tenant, env.Stack, overrides.StackVersion(e.StackVersion))
	if err != nil {
		return none, err
	}
	stack, err := Stack(version.Document)
	if err != nil {
		return none, err
	}
	// Overrides that do not fit must not stand in the way of a rollback.
	if laid, problems := e.With(overrides, stack); len(problems) == 0 {
		e = laid
	}
	return aside.Documents{Environment: e.JSON(), Stack: version.Document, StackVersion: version.Version}, nil
}
