package service

import (
	"context"
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// When picks a revision by its number, or else by a time at which it was the active one.
type When struct {
	Revision int
	At       time.Time
}

// PastEnvironment is the Environment of one revision, with the overrides of that time laid over it.
type PastEnvironment struct {
	Stored
	Revision, StackVersion int
}

// PastEnvironment reads an environment's document as a revision had it.
func (s *Session) PastEnvironment(ctx context.Context, tenant, name string, when When) (past PastEnvironment, err error) {
	past.Stored, err = showEnvironment(ctx, s, tenant, name, func(tx *store.Tx, env store.Environment) (none Stored, err error) {
		if (when.Revision == 0) == when.At.IsZero() {
			return none, fail(ErrInvalid, "give either a revision or a time")
		}
		past.Revision = when.Revision
		if when.Revision == 0 {
			if past.Revision, err = activeAt(ctx, tx, env, when.At); err != nil {
				return none, err
			}
		}
		rev, err := revisionOf(ctx, tx, env, past.Revision)
		if err != nil {
			return none, err
		}
		past.StackVersion = rev.StackVersion
		document, err := documentOf(ctx, tx, env, rev)
		return Stored{JSON: document, ETag: digest(document)}, err
	})
	return past, err
}

// documentOf gives a revision's Environment. A rollback undoes no guard, such as protection, so it gets those of the request before it.
func documentOf(ctx context.Context, tx *store.Tx, env store.Environment, rev store.Revision) ([]byte, error) {
	own, err := tx.Inputs(ctx, env, rev.Number)
	if err != nil || rev.Restores == 0 {
		return own.Environment, err
	}
	request, in := rev, own
	for request.Restores != 0 {
		request, in, err = tx.RevisionWithInputs(ctx, env, request.Number-1)
		if errors.Is(err, store.ErrNotFound) {
			// It has been pruned.
			return own.Environment, nil
		} else if err != nil {
			return nil, err
		}
	}
	restored, err := resolve.Environment(own.Environment)
	if err != nil {
		return nil, err
	}
	requested, err := resolve.Environment(in.Environment)
	if err != nil {
		return nil, err
	}
	guarded, problems := withGuards(restored, requested, rev.StackVersion)
	if len(problems) > 0 {
		return nil, fail(ErrConflict, "revision %d of %s does not fit the document of revision %d: %v",
			rev.Number, env.Name, request.Number, problems)
	}
	return guarded.JSON(), nil
}

func withGuards(e, from *model.Environment, stackVersion int) (*model.Environment, model.Problems) {
	from, problems := from.WithTTLUnit()
	if len(problems) > 0 {
		return nil, problems
	}
	return e.WithGuardsOf(from, stackVersion)
}

// activeAt gives the number of the revision that was the active one at a time.
func activeAt(ctx context.Context, tx *store.Tx, env store.Environment, at time.Time) (int, error) {
	if now := time.Now(); at.After(now) {
		return 0, fail(ErrInvalid, "%s is in the future; the server's time is %s", secondOf(at), secondOf(now))
	}
	before, err := tx.SpanUpTo(ctx, env, at)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return 0, err
	}
	if before.Covers(at) {
		return before.Number, nil
	}
	next, err := tx.SpanAfter(ctx, env, at)
	if errors.Is(err, store.ErrNotFound) {
		return 0, fail(ErrNotFound, "environment %s has released nothing; %s says why", env.Name, statusCommand(env))
	} else if err != nil {
		return 0, err
	}
	return 0, whyNoneAt(ctx, tx, env, at, before, next)
}

// whyNoneAt words the refusal of a time that lies between two spans that are kept. The first is zero if none is that old.
func whyNoneAt(ctx context.Context, tx *store.Tx, env store.Environment, at time.Time, before, next store.Span) error {
	// Rounded up, so that it can be given back.
	from := secondOf(next.ActivatedAt.Add(time.Second - time.Nanosecond))
	if before.Number != 0 {
		return fail(ErrPruned, "the revision that %s had at %s has been pruned; the oldest that is kept since is %d, from %s on",
			env.Name, secondOf(at), next.Number, from)
	}
	if pruned, err := tx.PrunedBetween(ctx, env, 0, next.Number); err != nil {
		return err
	} else if pruned {
		return fail(ErrPruned, "%s is older than what is kept of %s; the oldest revision is %d, from %s on",
			secondOf(at), env.Name, next.Number, from)
	}
	first, err := tx.Revision(ctx, env, 1)
	if err != nil {
		return err
	}
	if at.Before(first.RequestedAt) {
		return fail(ErrNotFound, "this environment %s was created after %s; its first active revision is %d, from %s on; "+
			"%s shows what ran then, also in environments that have been deleted", env.Name, secondOf(at), next.Number, from,
			phrase.Command(env.Tenant, "versions", env.Stack, "--at", secondOf(at)))
	}
	return fail(ErrNotFound, "environment %s had released nothing yet at %s; its first active revision is %d, from %s on",
		env.Name, secondOf(at), next.Number, from)
}

func secondOf(at time.Time) string { return at.UTC().Format(time.RFC3339) }
