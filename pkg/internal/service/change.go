package service

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/rendering"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// operation is a use case within its transaction.
type operation struct {
	revision.Reviser
	session *Session
	tx      *store.Tx
}

func (s *Session) operation(tx *store.Tx) operation { return operation{s.reviser(tx, s.caller), s, tx} }

func (s *Session) reviser(tx *store.Tx, author access.Caller) revision.Reviser {
	return revision.New(tx, author, revision.Options{
		Timeout: s.options.Timeout, Settings: s.options.settings(), AWS: s.options.AWS, Targets: s.options.Targets,
	})
}

// change runs a use case that requests revisions, and explains each.
func (s *Session) change(ctx context.Context, tenant string, options v1alpha1.ChangeOptions,
	f func(operation) ([]revision.Result, error),
) (v1alpha1.ChangeResult, error) {
	if err := s.checkRendered(tenant, options); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	var compared []revision.Comparison
	change, err := edit(ctx, s.dryRunIf(options.DryRun), tenant, func(tx *store.Tx) (v1alpha1.ChangeResult, error) {
		change := v1alpha1.ChangeResult{Revisions: []v1alpha1.RevisionRef{}}
		results, err := f(s.operation(tx))
		if err != nil {
			return change, err
		}
		for _, result := range results {
			change.Revisions = append(change.Revisions, result.RevisionRef)
			if result.Diff != nil {
				one := result.Diff()
				compared = append(compared, one)
				change.Diffs = append(change.Diffs, one.Diff)
			}
		}
		// A limited token gets the digest without the diffs, and must not be able to try guesses at them against it.
		change.Digest = digestOf([]any{s.store.Installation(), change.Diffs})
		return change, asShown(options.Expect, "changed").optional().Check(change.Digest)
	})
	if err == nil && options.Rendered {
		change.Rendered, err = s.render(ctx, rendering.Request{}, compared)
	}
	return change, err
}

// changeOne is change for one environment, which is not being deleted.
func (s *Session) changeOne(ctx context.Context, tenant, name string, options v1alpha1.ChangeOptions,
	f func(operation, store.Environment) (revision.Result, error),
) (v1alpha1.ChangeResult, error) {
	return s.change(ctx, tenant, options, func(op operation) ([]revision.Result, error) {
		env, err := undeleted(ctx, op.tx, tenant, name)
		if err != nil {
			return nil, err
		}
		result, err := f(op, env)
		return []revision.Result{result}, err
	})
}

// orLatest is for a request that wants nothing of what is set aside. If it has changed nothing, it waits for
// what runs, which may be a rollback, and not for the revision that this has undone.
func orLatest(env store.Environment, result revision.Result) revision.Result {
	if !result.New && !result.Suspended && result.Awaits == "" {
		result.Revision = env.Latest
		if env.Rejected() && env.Activated() && len(aside.Stored.Get(env.Features).Fields.Rejected()) > 0 {
			result.Revision = env.Running()
		}
	}
	return result
}

// RetryRequest has the options of a retry.
type RetryRequest struct {
	// KeepAside repairs what runs, and does not bring back what is set aside.
	KeepAside bool
	v1alpha1.ChangeOptions
}

// Retry requests a revision of an environment's present documents, with a new deadline.
func (s *Session) Retry(ctx context.Context, tenant, name string, request RetryRequest) (v1alpha1.ChangeResult, error) {
	if err := s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	return s.changeOne(ctx, tenant, name, request.ChangeOptions, func(op operation, env store.Environment) (revision.Result, error) {
		if err := revision.CheckGate(env, v1alpha1.CauseRetry); err != nil {
			return revision.Result{}, err
		}
		read := op.Inputs
		if !request.KeepAside {
			read = op.WholeInputs
			var err error
			if env, err = wantingAgain(env, op.tx.Now()); err != nil {
				return revision.Result{}, err
			}
		}
		in, err := read(ctx, env)
		if err != nil {
			return revision.Result{}, err
		}
		return op.Repeat(ctx, revision.Request{Env: env, Inputs: in, Cause: v1alpha1.CauseRetry, AllowReplace: request.AllowReplace})
	})
}
