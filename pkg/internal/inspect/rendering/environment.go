package rendering

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// environment is one subject under way.
type environment struct {
	run
	Subject
	pairs    []diff.Pair
	from, to func() (site, error)
}

// result is zero for a pair that was not rendered.
type result struct {
	change Change
	// shown is not set if it was rendered only for what it makes.
	shown   bool
	was, is made
}

// environment renders the components of one subject, side by side.
func (r run) environment(ctx context.Context, s Subject) (changes []Change) {
	if s.Problem != "" {
		return nil
	}
	e := &environment{run: r, Subject: s, pairs: diff.Pairs(s.Diff, s.Before, s.After)}
	e.from = sync.OnceValues(func() (site, error) { return r.site(ctx, s.From) })
	e.to = e.from
	if s.To.UID != s.From.UID {
		e.to = sync.OnceValues(func() (site, error) { return r.site(ctx, s.To) })
	}
	// Who makes a value may show only in its rendering. So whoever reads some comes after all who read none.
	slices.SortStableFunc(e.pairs, func(a, b diff.Pair) int { return cmp.Compare(min(len(reads(a)), 1), min(len(reads(b)), 1)) })
	results := make([]func() result, len(e.pairs))
	for i, pair := range e.pairs {
		results[i] = sync.OnceValue(func() result { return e.pair(ctx, pair, results[:i]) })
	}
	var tasks sync.WaitGroup
	for _, result := range results {
		tasks.Go(func() { result() })
	}
	tasks.Wait()
	for _, result := range results {
		c := result().change
		if result().shown && (c.Action != v1alpha1.ActionNone || c.Problem != "" || s.Pending && len(c.Notes) > 0) {
			changes = append(changes, c)
		}
	}
	return changes
}

// reads names the ConfigMaps and Secrets that either side takes values from.
func reads(p diff.Pair) []string { return slices.Concat(p.Before.ValuesFrom, p.After.ValuesFrom) }

// pair renders p if it changes, if what it reads does, or if another reads what it makes.
func (e *environment) pair(ctx context.Context, p diff.Pair, earlier []func() result) result {
	c := component{environment: e, own: p, was: made{}, is: made{}}
	if len(reads(p)) > 0 {
		for _, result := range earlier {
			c.was.join(result().was)
			c.is.join(result().is)
		}
	}
	shown := p.Action != v1alpha1.ActionNone || c.readsOtherValues() || len(reads(p)) > 0 && e.From.UID != e.To.UID
	if !shown && !e.feedsAChange(p) {
		return result{}
	}
	res, err := c.render(ctx)
	if err == nil {
		err = e.budget.spend(res.change.RenderedChange)
	}
	if err != nil {
		res = result{}
		res.change.RenderedChange = v1alpha1.RenderedChange{
			Action: p.Action, Environments: []v1alpha1.EnvironmentRef{refOf(e.To)}, Namespace: e.To.Namespace,
			Problem: cmp.Or(context.Cause(ctx), err).Error(),
		}
	}
	if e.Masker != nil {
		e.Masker.Reply(&res.change.RenderedChange)
	}
	res.shown = shown
	res.change.Component = p.Name
	return res
}

// feedsAChange reports whether the documents show that a component which changes takes values from p.
func (e *environment) feedsAChange(p diff.Pair) bool {
	return slices.ContainsFunc(e.pairs, func(reader diff.Pair) bool {
		producers := slices.Concat(reader.Before.Producers, reader.After.Producers)
		return reader.Action != v1alpha1.ActionNone && slices.Contains(producers, p.After.ID)
	})
}

func refOf(env store.Environment) v1alpha1.EnvironmentRef {
	return v1alpha1.EnvironmentRef{Tenant: env.Tenant, Name: env.Name}
}
