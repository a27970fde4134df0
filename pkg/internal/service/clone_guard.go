package service

import (
	"context"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/revision"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/preview"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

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
		o.Resolved, err = activeModel(ctx, op.tx, env)
	}
	return o, err
}

func activeModel(ctx context.Context, tx *store.Tx, env store.Environment) (*model.Resolved, error) {
	rev, err := tx.Revision(ctx, env, env.Active)
	if err != nil {
		return nil, err
	}
	documents, err := tx.Inputs(ctx, env, env.Active)
	if err != nil {
		return nil, err
	}
	return resolve.Model(rev, documents)
}

func (o original) checkOutreach(only []string) error {
	switch outreach := o.Outreach(only); {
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
	in, err := op.Inputs(ctx, env)
	if err != nil {
		return err
	}
	clone, err := in.Render()
	if err != nil {
		return err
	}
	var problems model.Problems
	for _, clash := range from.HostClashes(clone.Model, allowedHosts) {
		problems = append(problems, in.Env.Problem("", "%s", clash))
	}
	// A loan has had its own check.
	if ties := from.Ties(clone.Model); len(ties) > 0 && !from.in.Env.Lends() && in.Env.Lender() != from.Name {
		problems = append(problems, in.Env.Problem("", "%s, so give the clone its own with --set: %s",
			strings.Join(ties, ", and "), from.in.Env.NotLending()))
	}
	if len(problems) > 0 {
		return problems.Capped()
	}
	return nil
}
