package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/blame"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Blame says who set each value that an environment has in effect. field is a parameter's name, a dotted path, or empty for all.
func (s *Session) Blame(ctx context.Context, tenant, name, field string) (v1alpha1.Blame, error) {
	return showEnvironment(ctx, s, tenant, name, func(tx *store.Tx, env store.Environment) (b v1alpha1.Blame, err error) {
		subject, err := s.operation(tx).blameSubject(ctx, env)
		if err != nil {
			return b, err
		}
		if b.Items, err = subject.Fields(field); err == nil && len(b.Items) == 0 {
			err = fail(ErrNotFound, "environment %s has no value for %.80q; %s lists those that it has",
				name, field, phrase.Command(tenant, "blame", name))
		}
		return b, err
	})
}

func (op operation) blameSubject(ctx context.Context, env store.Environment) (s blame.Subject, err error) {
	stored, err := op.WholeInputs(ctx, env)
	if err != nil {
		return s, err
	}
	inEffect, err := op.Inputs(ctx, env)
	if err != nil {
		return s, err
	}
	s = blame.Subject{Document: env.Document, Overrides: env.Overrides, Stored: blamed(stored), InEffect: blamed(inEffect)}
	s.Stack = op.tx.AuthoredStacks(ctx, env.Tenant, env.Stack)
	if env.Activated() && (env.Pending() || !env.LatestIsActive()) {
		active, err := resolve.Documents(ctx, op.tx, env, env.Active)
		if err != nil {
			return s, err
		}
		s.Active = blame.Documents{Environment: active.Environment, Stack: active.Stack, StackVersion: active.StackVersion}
	}
	if s.Rollback, err = rollbacksOf(ctx, op.tx, env, inEffect.Aside); err != nil {
		return s, err
	}
	return s, op.tx.ReadAuthors(ctx, env, &s.Authors)
}

func blamed(in revision.Inputs) blame.Documents {
	return blame.Documents{Environment: in.Env.JSON(), Stack: in.Stack.JSON(), StackVersion: in.Stack.Version}
}

// rollbacksOf gives a lookup of the rollback that has set a field aside. Where only another field leads to it, that is the last one.
func rollbacksOf(ctx context.Context, tx *store.Tx, env store.Environment, state aside.State) (func([]string) v1alpha1.Setting, error) {
	authors := map[int]v1alpha1.Author{}
	for _, number := range append(mapped(state.Fields, func(f aside.Field) int { return f.UndoneBy }), state.Revision) {
		if _, read := authors[number]; read {
			continue
		}
		author, err := tx.RevisionAuthor(ctx, env, number)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		authors[number] = author
	}
	return func(path []string) v1alpha1.Setting {
		if path[0] != "metadata" {
			path = append([]string{"spec"}, path...)
		}
		number := state.Revision
		for _, f := range state.Fields {
			if shared := min(len(f.Path), len(path)); shared > 0 && slices.Equal(f.Path[:shared], path[:shared]) {
				number = cmp.Or(f.UndoneBy, number)
			}
		}
		return v1alpha1.Setting{Source: v1alpha1.CauseRollback, Revision: number, Author: authors[number]}
	}, nil
}
