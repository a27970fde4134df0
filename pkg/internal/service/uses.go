package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/revision"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// putUses checks and stores which environments use which. It follows the documents, so their order does not matter.
func (a *applier) putUses(ctx context.Context, envs []*model.Environment) (err error) {
	given, stored := map[Ref]bool{}, map[string]map[string][]string{}
	for _, e := range envs {
		given[refOf(&e.Document)] = true
		if stored[e.Tenant] == nil {
			if stored[e.Tenant], err = a.tx.Dependencies(ctx, e.Tenant); err != nil {
				return err
			}
		}
	}
	a.problems = a.problems.With(model.Cycles(envs, stored)...)
	for _, e := range envs {
		var names []string
		for _, use := range e.Uses() {
			names = append(names, use.Name)
			if given[environmentRef(e.Tenant, use.Name)] {
				continue
			}
			if err := a.checkUse(ctx, e.Tenant, use); err != nil {
				return err
			}
		}
		if len(names) > 0 || len(stored[e.Tenant][e.Name]) > 0 {
			if err := a.tx.SetDependencies(ctx, e.Tenant, e.Name, names); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *applier) checkUse(ctx context.Context, tenant string, use model.Use) error {
	used, err := a.tx.Environment(ctx, tenant, use.Name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		message, err := revision.MissingUse(ctx, a.tx, tenant, use.Name)
		// A lender has been missed before.
		if problem := use.Problem(message); !slices.Contains(a.problems, revision.Problem{Problem: problem}) {
			a.problems = a.problems.With(problem)
		}
		return err
	case err == nil && used.Deleting():
		a.problems = a.problems.With(use.Problem(fmt.Sprintf("environment %s is being deleted; apply it again once it has gone", use.Name)))
	}
	return err
}

// checkUnused refuses to delete an environment that another needs. For one that is being deleted too, the teardown waits.
func checkUnused(ctx context.Context, tx *store.Tx, env store.Environment) error {
	dependents, err := tx.Dependents(ctx, env)
	dependents = slices.DeleteFunc(dependents, store.Environment.Deleting)
	if err != nil || len(dependents) == 0 {
		return err
	}
	return fail(ErrConflict, "environment %s is required by %s; delete each first, or remove %[1]s from its requires or borrow", env.Name, someOf(dependents))
}
