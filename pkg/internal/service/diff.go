package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Diff says what applying files would do. It is a dry run that reports what would need consent, and does not refuse it.
func (s *Session) Diff(ctx context.Context, tenant string, files []model.File) (v1alpha1.Preview, error) {
	request := ApplyRequest{Tenant: tenant, Files: files, AllowReplace: true, DryRun: true}
	bundle, err := s.admit(ctx, request)
	if err != nil {
		return v1alpha1.Preview{}, err
	}
	return edit(ctx, s.dryRunIf(request.DryRun), tenantOf(bundle), func(tx *store.Tx) (none v1alpha1.Preview, err error) {
		managers := map[Ref]v1alpha1.Manager{}
		for _, d := range bundle.Documents() {
			if managers[refOf(d)], err = tx.Manager(ctx, d.Kind, d.Tenant, d.Name); err != nil {
				return none, err
			}
		}
		result, err := s.storeAll(ctx, tx, bundle, request)
		if err != nil {
			return none, err
		}
		for i, d := range result.Documents {
			if manager := managers[Ref{d.Kind, d.Tenant, d.Name}]; manager != s.manager {
				result.Documents[i].ManagedBy = manager
			}
		}
		return v1alpha1.Preview{Documents: result.Documents, Diffs: append([]v1alpha1.Diff{}, result.Diffs...)}, nil
	})
}

// DiffRevisions compares the objects of two revisions. Either may be 0, for the newest.
func (s *Session) DiffRevisions(ctx context.Context, tenant, name string, from, to int) (v1alpha1.Diff, error) {
	return showEnvironment(ctx, s, tenant, name, func(tx *store.Tx, env store.Environment) (d v1alpha1.Diff, err error) {
		var plans [2]engine.Plan
		for i, number := range []int{from, to} {
			if _, plans[i], err = planOf(ctx, tx, env, cmp.Or(number, env.Latest)); err != nil {
				return d, err
			}
		}
		d = diff.Plans(plans[0], plans[1])
		d.Tenant = tenant
		d.Environment = name
		return d, nil
	})
}

// planOf reads what a revision stands for. What an automatic rollback has left in place is among its nodes.
func planOf(ctx context.Context, tx *store.Tx, env store.Environment, number int) (r store.Revision, plan engine.Plan, err error) {
	if r, err = revisionOf(ctx, tx, env, number); err != nil {
		return r, plan, err
	}
	switch plan, err = tx.Plan(ctx, env, number); {
	case errors.Is(err, store.ErrNotFound) && r.Phase == v1alpha1.PhaseProgressing:
		return r, plan, fail(ErrConflict, "revision %d of %s has not been rendered yet; %s says what it waits for",
			number, env.Name, statusCommand(env))
	case errors.Is(err, store.ErrNotFound):
		return r, plan, fail(ErrConflict, "revision %d of %s was never rendered, so it has no objects: %s", number, env.Name, r.Message)
	case err != nil:
		return r, plan, err
	}
	for _, n := range plan.LeftRunning {
		n.Unpinned = false
		plan.Nodes = append(plan.Nodes, n)
	}
	return r, plan, nil
}

func (s *Session) diffOf(result revision.Result) v1alpha1.Diff { return result.Diff().Diff }
