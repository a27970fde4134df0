package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/rendering"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// DiffRevisions compares the objects of two revisions. Either may be 0, for the newest.
func (s *Session) DiffRevisions(ctx context.Context, tenant, name string, from, to int) (v1alpha1.Diff, error) {
	c, err := s.Compare(ctx, tenant, name, v1alpha1.CompareOptions{From: from, To: to})
	return c.Diff, err
}

// Compare compares two revisions of an environment, or it with another.
func (s *Session) Compare(ctx context.Context, tenant, name string, options v1alpha1.CompareOptions) (v1alpha1.Comparison, error) {
	var compared revision.Comparison
	reply, err := showEnvironment(ctx, s, tenant, name, func(tx *store.Tx, env store.Environment) (c v1alpha1.Comparison, err error) {
		if err := s.needForIn(ctx, tx, v1alpha1.RoleViewer, tenant, cmp.Or(options.Other, name)); err != nil {
			return c, err
		}
		if compared, err = compareStored(ctx, tx, env, options); err != nil || options.Other == "" {
			return v1alpha1.Comparison{Diff: compared.Diff}, err
		}
		c = v1alpha1.Comparison{Diff: compared.Diff, Other: options.Other}
		return c, s.censor(tx).reply(ctx, environmentRef(tenant, options.Other), &c)
	})
	if err == nil && options.Rendered {
		reply.Rendered, err = s.render(ctx, rendering.Request{}, []revision.Comparison{compared})
	}
	return reply, err
}

func compareStored(ctx context.Context, tx *store.Tx, env store.Environment, o v1alpha1.CompareOptions) (c revision.Comparison, err error) {
	if o.Waiting {
		return compareWaiting(ctx, tx, env, o)
	}
	c.From = env
	c.To = env
	from, to := cmp.Or(o.From, env.Latest), cmp.Or(o.To, env.Latest)
	if o.Other != "" {
		if c.To, err = environment(ctx, tx, env.Tenant, o.Other); err != nil {
			return c, err
		}
		from = cmp.Or(o.From, env.Active, env.Latest)
		to = cmp.Or(o.To, c.To.Active, c.To.Latest)
	}
	_, before, err := planOf(ctx, tx, c.From, from)
	if err != nil {
		return c, err
	}
	_, after, err := planOf(ctx, tx, c.To, to)
	if revision.IsRefusal(err) && o.Other != "" {
		// Its message can quote a secret, and only those of the first environment are masked.
		err = fail(ErrConflict, "%s has no rendered revision %d; see: %s", o.Other, to, phrase.Command(env.Tenant, "history", o.Other))
	}
	if err != nil {
		return c, err
	}
	if o.Other == "" {
		c.Diff = diff.Plans(before, after)
	} else {
		c.Diff = diff.Environments(before, after, c.From.Namespace, c.To.Namespace)
	}
	c.Tenant = env.Tenant
	c.Environment = env.Name
	c.Before = before.Nodes
	c.After = after.Nodes
	return c, nil
}

// compareWaiting shows what the revision at the gate would do to the active one. Before the first, that is to create everything.
func compareWaiting(
	ctx context.Context, tx *store.Tx, env store.Environment, o v1alpha1.CompareOptions,
) (none revision.Comparison, _ error) {
	if o.Other != "" {
		return none, fail(ErrInvalid, "give either waiting or other")
	}
	to, err := revisionOf(ctx, tx, env, cmp.Or(o.To, env.Latest))
	if err != nil {
		return none, err
	}
	if !env.Held() || to.Number != env.Latest {
		return none, fail(ErrConflict, "revision %d of %s is %s, and does not wait at the gate; see: %s",
			to.Number, env.Name, to.Phase, statusCommand(env))
	}
	var before engine.Plan
	if from := cmp.Or(o.From, env.Active); from != 0 {
		if _, before, err = planOf(ctx, tx, env, from); err != nil {
			return none, err
		}
	}
	_, after, err := planOf(ctx, tx, env, to.Number)
	if err != nil {
		return none, err
	}
	inventory, unread := tx.Inventory(ctx, env)
	running, unfound := resolve.Contents(ctx, tx, env, env.Active)
	c := revision.Comparison{Diff: diff.Plans(before, after), From: env, To: env, Before: before.Nodes, After: after.Nodes}
	c.Tenant = env.Tenant
	c.Environment = env.Name
	// Whoever asked for it has consented to these, which an approver must see too.
	components := leftover.LedgerStatus.Get(env.Status.Features).Losses(after, inventory, engine.Protection(to.Protected))
	_, c.Losses = slices.Concat(components, running.Losses(after, inventory)).Split()
	return c.OnTopOf(inventory, running), errors.Join(unread, unfound)
}

// planAtGate renders a revision that has not passed the gate, and so has no stored plan.
func planAtGate(ctx context.Context, tx *store.Tx, env store.Environment, r store.Revision) (plan engine.Plan, _ error) {
	in, err := tx.Inputs(ctx, env, r.Number)
	if err != nil {
		return plan, err
	}
	if in.Answers, err = tx.Answers(ctx, env.Tenant, env.Name, r.Pins); err != nil {
		return plan, err
	}
	if plan, err = resolve.Plan(r, in); err != nil {
		return plan, fail(ErrConflict, "revision %d of %s cannot be rendered, so it has no objects: %v", r.Number, env.Name, err)
	}
	inventory, err := tx.Inventory(ctx, env)
	return plan.SparingOnly(r.Spares, inventory), err
}

// planOf reads what a revision stands for. What an automatic rollback has left in place is among its nodes.
func planOf(ctx context.Context, tx *store.Tx, env store.Environment, number int) (r store.Revision, plan engine.Plan, err error) {
	if r, err = revisionOf(ctx, tx, env, number); err != nil {
		return r, plan, err
	}
	switch plan, err = tx.Plan(ctx, env, number); {
	case errors.Is(err, store.ErrNotFound) && r.Held:
		if plan, err = planAtGate(ctx, tx, env, r); err != nil {
			return r, plan, err
		}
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
