package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/rendering"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Differ renders the charts and overlays of a diff.
type Differ interface {
	Changes(ctx context.Context, request rendering.Request) ([]rendering.Change, error)
}

var errRenderedNeedsDryRun = fail(ErrInvalid, "only a dry run is rendered; ask for that too")

// checkRendered keeps rendering from a limited token, whose values a template may evaluate.
func (s *Session) checkRendered(tenant string, options v1alpha1.ChangeOptions) error {
	switch {
	case !options.Rendered:
		return nil
	case !options.DryRun:
		return errRenderedNeedsDryRun
	}
	return s.needPart(v1alpha1.RoleDeployer, tenant)
}

// render renders comparisons, once their transaction has ended. Equal changes are given once.
func (s *Session) render(
	ctx context.Context, request rendering.Request, compared []revision.Comparison,
) ([]v1alpha1.RenderedChange, error) {
	if len(compared) == 0 {
		return nil, nil
	}
	if s.options.Differ == nil {
		return nil, fail(ErrUnavailable, "this server has no cluster to render with")
	}
	var err error
	request.Subjects, err = view(ctx, s, func(tx *store.Tx) ([]rendering.Subject, error) {
		c := s.censor(tx)
		return tryMapped(compared, func(one revision.Comparison) (rendering.Subject, error) { return c.subject(ctx, one) })
	})
	if err != nil {
		return nil, err
	}
	changes, err := s.options.Differ.Changes(ctx, request)
	if err != nil {
		return nil, fail(ErrBusy, "%v", err)
	}
	groups := rendered.Group(mapped(changes, func(c rendering.Change) v1alpha1.RenderedChange { return c.RenderedChange }))
	for i, group := range groups {
		// What is equal has the same version, so any of its environments can speak for it.
		first := changes[slices.IndexFunc(changes, func(c rendering.Change) bool {
			return c.Component == group.Component && slices.Contains(group.Environments, c.Environments[0])
		})]
		if groups[i].Record, err = s.recordOf(ctx, compared[first.Subject], first); err != nil {
			return nil, err
		}
	}
	return groups, nil
}

// recordOf says how the version that a change brings has fared. It is nil if the change brings none.
func (s *Session) recordOf(ctx context.Context, one revision.Comparison, change rendering.Change) (*v1alpha1.TrackRecord, error) {
	component, _, _ := strings.Cut(change.Component, "/")
	was := components.PlannedSource(engine.Plan{Nodes: one.Before}, component)
	is := components.PlannedSource(engine.Plan{Nodes: one.After}, component)
	// A record sums up all of the stack's environments.
	if !s.caller.Has(v1alpha1.RoleViewer, one.Tenant) {
		return nil, nil
	}
	if change.Problem != "" || len(change.Images) == 0 && (is == was || is.Version == "") {
		return nil, nil
	}
	record, err := s.TrackRecord(ctx, ComponentRelease{
		Tenant: one.Tenant, Stack: one.To.Stack, Component: component, Source: is, Images: change.Images,
	})
	return &record, err
}

// subject adds to a comparison what else is stored of its environments.
func (c *censor) subject(ctx context.Context, one revision.Comparison) (rendering.Subject, error) {
	subject := rendering.Subject{Comparison: one}
	var err error
	if len(one.Unverified) > 0 {
		if subject.Earlier, err = sinceReady(ctx, c.tx, one.To); err != nil {
			return subject, err
		}
	}
	stack, err := c.stack(ctx, one.Tenant, one.To.Stack)
	subject.NotSecret = sensitive.MarksOf(one.To.Document)
	maps.Copy(subject.NotSecret, stack.Marks)
	spares := func(env store.Environment) bool { return c.spares(ctx, environmentRef(one.Tenant, env.Name)) }
	if err != nil || spares(one.From) && spares(one.To) {
		return subject, err
	}
	from, err := c.document(ctx, environmentRef(one.Tenant, one.From.Name))
	if err != nil {
		return subject, err
	}
	to, err := c.document(ctx, environmentRef(one.Tenant, one.To.Name))
	subject.Masker = new(sensitive.Join(from, to).Masker())
	return subject, err
}

// sinceReady gives the nodes of env's last few revisions, newest first, and ends with those that were last Ready. That may be none.
func sinceReady(ctx context.Context, tx *store.Tx, env store.Environment) (plans [][]engine.Node, _ error) {
	const most = 4
	ready, err := tx.LastReady(ctx, env, env.Active+1)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	var numbers []int
	for number := env.Active; number > max(ready.Number, env.Active-most); number-- {
		numbers = append(numbers, number)
	}
	for _, number := range append(numbers, ready.Number) {
		plan, err := tx.Plan(ctx, env, number)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if err == nil || number == 0 {
			plans = append(plans, plan.Nodes)
		}
	}
	return plans, nil
}
