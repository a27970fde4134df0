package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/preview"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Clone applies a copy of another environment's document, with that one's overrides written in.
func (s *Session) Clone(ctx context.Context, tenant, name string, request v1alpha1.CloneRequest) (*v1alpha1.ApplyResult, error) {
	if err := cmp.Or(s.needPart(v1alpha1.RoleDeployer, tenant), checkNames(name, request.From)); err != nil {
		return nil, err
	}
	if name == request.From {
		return nil, fail(ErrInvalid, "environment %s cannot be a clone of itself; choose another name", name)
	}
	return edit(ctx, s.dryRunIf(request.DryRun), tenant, func(tx *store.Tx) (*v1alpha1.ApplyResult, error) {
		op := s.operation(tx)
		if err := op.mayClone(ctx, environmentRef(tenant, name), request); err != nil {
			return nil, err
		}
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
		return &result.ApplyResult, op.checkHarmless(ctx, from, name, request.AllowHosts)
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
		return fail(ErrConflict,
			"environment %s has been given volumes: keep since it was cloned; choose another name, or remove that field", name)
	}
	return nil
}

// original is what a clone is made from, and must not hurt.
type original struct {
	preview.Original
	in revision.Inputs
}

func (op operation) original(ctx context.Context, tenant, name string) (o original, err error) {
	env, err := undeleted(ctx, op.tx, tenant, name)
	if err != nil {
		return o, err
	}
	if !op.session.exists(tenant) {
		return o, fail(ErrInvalid, noTenant, tenant)
	}
	if o.in, err = op.Inputs(ctx, env); err != nil {
		return o, err
	}
	if o.Contents, err = resolve.Contents(ctx, op.tx, env, env.Active); err != nil {
		return o, err
	}
	o.Addresses = hosts.Status.Get(env.Status.Features)
	o.Ready = !o.in.Last.ReadyAt.IsZero()
	o.SecretFolder = o.in.Cluster.ParameterFolder(tenant, name)
	rendered, err := o.in.Render()
	o.Resolved = rendered.Model
	if err != nil && env.Activated() {
		// The clone may bring what the original's documents lack.
		o.Resolved, err = modelOf(ctx, op.tx, env, env.Active)
	}
	return o, err
}

func (o original) checkOutreach(only []string) error {
	switch outreach := o.OutsideNamespace(only); {
	case outreach == "":
		return nil
	case o.in.Env.Lends():
		return fail(ErrInvalid, "%s", outreach)
	default:
		return fail(ErrInvalid, "%s. But %s", outreach, o.in.Env.NotLending())
	}
}

// checkHarmless looks at a clone once it is stored, because it also has the values that were set on it.
func (op operation) checkHarmless(ctx context.Context, from original, name string, allowedHosts []string) error {
	env, err := op.tx.Environment(ctx, from.Tenant, name)
	if err != nil {
		return err
	}
	in, clone, err := revision.Rendered(op.Inputs(ctx, env))
	if err != nil {
		return err
	}
	var problems model.Problems
	for _, clash := range from.HostClashes(clone.Model, allowedHosts) {
		problems = append(problems, in.Env.Problem("", "%s", clash))
	}
	// A loan has had its own check.
	if ties := from.UnborrowedUses(clone.Model); len(ties) > 0 && !from.in.Env.Lends() && in.Env.Lender() != from.Name {
		problems = append(problems, in.Env.Problem("", "%s, so give the clone its own with --set: %s",
			strings.Join(ties, ", and "), from.in.Env.NotLending()))
	}
	if len(problems) > 0 {
		return problems.Capped()
	}
	return nil
}
