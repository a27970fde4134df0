package service

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

var errDryRun = errors.New("dry run")

// attempt is an edit that a dry run undoes. What that reports is therefore what the real one does.
func attempt[T any](ctx context.Context, s *Session, tenant string, dryRun bool, f func(*store.Tx) (T, error)) (T, error) {
	var result T
	_, err := edit(ctx, s, tenant, func(tx *store.Tx) (none struct{}, err error) {
		if result, err = f(tx); err == nil && dryRun {
			err = errDryRun
		}
		return none, err
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return *new(T), err
	}
	return result, nil
}

// change runs a use case that requests revisions, and explains each.
func (s *Session) change(ctx context.Context, tenant string, options v1alpha1.ChangeOptions, f func(*reviser) ([]v1alpha1.RevisionRef, error)) (v1alpha1.ChangeResult, error) {
	return attempt(ctx, s, tenant, options.DryRun, func(tx *store.Tx) (v1alpha1.ChangeResult, error) {
		r := s.reviser(tx, options.AllowReplace)
		r.explaining = true
		refs, err := f(r)
		// A limited token gets the digest without the diffs, and must not be able to try guesses at them against it.
		content, _ := json.Marshal([]any{s.store.Installation(), r.diffs})
		result := v1alpha1.ChangeResult{Revisions: append([]v1alpha1.RevisionRef{}, refs...), Diffs: r.diffs, Digest: digest(content)}
		if err == nil && options.Expect != "" && options.Expect != result.Digest {
			err = fail(ErrPrecondition, "this would no longer do what was shown, so nothing was changed; look again")
		}
		return result, err
	})
}

// changeOne is change for one environment, which is not being deleted.
func (s *Session) changeOne(ctx context.Context, tenant, name string, options v1alpha1.ChangeOptions,
	f func(*reviser, store.Environment) (v1alpha1.RevisionRef, error),
) (v1alpha1.ChangeResult, error) {
	return s.change(ctx, tenant, options, func(r *reviser) ([]v1alpha1.RevisionRef, error) {
		env, err := undeleted(ctx, r.tx, tenant, name)
		if err != nil {
			return nil, err
		}
		ref, err := f(r, env)
		return []v1alpha1.RevisionRef{ref}, err
	})
}

// undeleted reads an environment that is not being deleted.
func undeleted(ctx context.Context, tx *store.Tx, tenant, name string) (store.Environment, error) {
	env, err := environment(ctx, tx, tenant, name)
	if err == nil && env.Deleting() {
		err = errDeleting(env)
	}
	return env, err
}
