package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Clone applies a copy of another environment's document, with that one's overrides written in.
func (s *Session) Clone(ctx context.Context, tenant, name string, request v1alpha1.CloneRequest) (*v1alpha1.ApplyResult, error) {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return nil, err
	}
	if err := checkNames(name, request.From); err != nil {
		return nil, err
	}
	if name == request.From {
		return nil, fail(ErrInvalid, "environment %s cannot be a clone of itself; choose another name", name)
	}
	return edit(ctx, s.dryRunIf(request.DryRun), tenant, func(tx *store.Tx) (*v1alpha1.ApplyResult, error) {
		op := s.operation(tx)
		from, err := op.original(ctx, tenant, request.From)
		if err != nil {
			return nil, err
		}
		document, err := from.in.Env.Clone(name, from.in.Stack.Stack, request)
		if err != nil {
			return nil, fail(ErrInvalid, "%v", err)
		}
		if err := cmp.Or(checkClone(ctx, tx, tenant, name, request.From), from.checkOutreach(request.Only)); err != nil {
			return nil, err
		}
		bundle, problems := model.Parse(tenant, model.File{Data: document})
		if len(problems) > 0 {
			return nil, problems
		}
		result, err := s.storeAll(ctx, tx, bundle, ApplyRequest{
			AllowReplace: request.AllowReplace, DryRun: request.DryRun, stated: slices.Collect(maps.Keys(request.Parameters)),
		})
		if err != nil {
			return nil, err
		}
		return result, op.checkHarmless(ctx, from, name, request.AllowHosts)
	})
}

// checkClone refuses to overwrite anything but an earlier clone of from that nobody has claimed since.
func checkClone(ctx context.Context, tx *store.Tx, tenant, name, from string) error {
	env, err := tx.Environment(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	e, err := resolve.Environment(env.Document)
	switch {
	case err != nil:
		return err
	case env.Manager == v1alpha1.ManagerKubernetes:
		return fail(ErrManaged, "environment %s is managed by its Kubernetes resource; choose another name", name)
	case env.Deleting():
		return errDeleting(env)
	case e.ClonedFrom() != from:
		return fail(ErrConflict, "environment %s exists, and is no clone of %s; choose another name, or delete it first", name, from)
	case e.Protected:
		return fail(ErrConflict, "environment %s has been protected since it was cloned; choose another name", name)
	case e.KeepsVolumes():
		return fail(ErrConflict, "environment %s has been given volumes: keep since it was cloned; choose another name, or remove that field", name)
	}
	return nil
}

// unstated leaves out the overrides of parameters to which the request itself gives a value.
func (a *applier) unstated(overrides model.Overrides) model.Overrides {
	return slices.DeleteFunc(slices.Clone(overrides), func(o v1alpha1.Override) bool {
		return o.Path[0] == "parameters" && slices.Contains(a.request.stated, o.Path[1])
	})
}
