package rendering

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// environment renders the components of one subject, side by side.
func (r run) environment(ctx context.Context, s Subject) []Change {
	if s.Problem != "" {
		return nil
	}
	e := &environment{run: r, Subject: s, pairs: diff.Pairs(s.Diff, s.Before, s.After)}
	e.from = sync.OnceValues(func() (site, error) { return r.site(ctx, s.From) })
	e.to = e.from
	if s.To.UID != s.From.UID {
		e.to = sync.OnceValues(func() (site, error) { return r.site(ctx, s.To) })
	}
	// Only the documents say who makes a value. So whoever reads some comes after all who read none.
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

	var changes []Change
	for _, result := range results {
		if c := result().change; result().affected && (c.Action != v1alpha1.ActionNone || c.Problem != "") {
			changes = append(changes, c)
		}
	}
	return changes
}

type environment struct {
	run
	Subject
	pairs    []diff.Pair
	from, to func() (site, error)
}

// result is zero for a pair that was not rendered.
type result struct {
	change        Change
	before, after rendered.Side
	// affected is not set if it was rendered only for what it makes.
	affected bool
}

// reads names the ConfigMaps and Secrets that either side takes values from.
func reads(p diff.Pair) []string { return slices.Concat(p.Before.ValuesFrom, p.After.ValuesFrom) }

// pair renders p if it changes, if what it reads does, or if another reads what it makes.
func (e *environment) pair(ctx context.Context, p diff.Pair, earlier []func() result) result {
	was, is := made{}, made{}
	if len(reads(p)) > 0 {
		for _, result := range earlier {
			was.add(result().before)
			is.add(result().after)
		}
	}
	affected := p.Action != v1alpha1.ActionNone ||
		slices.ContainsFunc(reads(p), func(id string) bool { return e.From.UID != e.To.UID || !reflect.DeepEqual(was[id], is[id]) })
	produces := slices.ContainsFunc(e.pairs, func(reader diff.Pair) bool {
		return reader.Action != v1alpha1.ActionNone && slices.Contains(slices.Concat(reader.Before.Producers, reader.After.Producers), p.After.ID)
	})
	if !affected && !produces {
		return result{}
	}
	res, err := e.compare(ctx, p, was, is)
	if err != nil {
		res.change.RenderedChange = v1alpha1.RenderedChange{
			Action: p.Action, Environments: []v1alpha1.EnvironmentRef{refOf(e.To)}, Namespace: e.To.Namespace,
			Problem: cmp.Or(context.Cause(ctx), err).Error(),
		}
	}
	if e.Masker != nil {
		e.Masker.Reply(&res.change.RenderedChange)
	}
	res.affected = affected
	res.change.Component = p.Name
	return res
}

func refOf(env store.Environment) v1alpha1.EnvironmentRef {
	return v1alpha1.EnvironmentRef{Tenant: env.Tenant, Name: env.Name}
}

var errNewRepository = errors.New("the environment does not read this repository yet, so only a deployer can have Flux fetch it")

func (e *environment) compare(ctx context.Context, p diff.Pair, was, is made) (res result, err error) {
	known := func(other diff.Pair) bool { return other.Before.Repository() == p.After.Repository() }
	if e.restricted && p.After.Repository() != "" && !slices.ContainsFunc(e.pairs, known) {
		return res, errNewRepository
	}
	from, err := e.from()
	if err != nil {
		return res, err
	}
	to, err := e.to()
	if err != nil {
		return res, err
	}
	present, err := to.helmRevision(ctx, p.Before.Node)
	if err != nil {
		return res, err
	}
	before := task{site: from, release: p.Before, nodes: e.Before, made: was, revision: max(present, 1), masker: e.Masker, marks: e.NotSecret}
	after := task{site: to, release: p.After, after: true, nodes: e.After, made: is, revision: before.revision, masker: e.Masker, marks: e.NotSecret}
	switch {
	case p.Action == v1alpha1.ActionReplace:
		after.revision = 1
	case e.Pending:
		after.revision = present + 1
	}

	var gaps []string
	if res.after, gaps, err = e.side(ctx, after); err != nil {
		return res, err
	}
	res.after.Replaces = p.Action == v1alpha1.ActionReplace
	if res.after.Output.Failure == "" {
		// The change may be what mends it.
		if res.before, _, err = e.side(ctx, before); err != nil {
			res.before.Output.Failure = err.Error()
		}
	}
	var refusals []rendered.Refusal
	if e.Pending && to.account != nil && !res.after.Replaces && res.after.Output.Failure == "" {
		if refusals, err = to.try(ctx, res.after, e.tried(res)); err != nil {
			gaps = append(gaps, "the API server was not asked whether it takes the objects: "+err.Error())
		}
	}
	res.change.RenderedChange = rendered.Compare(res.before, res.after, refusals)
	res.change.Images = slices.DeleteFunc(images(res.after), func(image string) bool { return slices.Contains(images(res.before), image) })
	for _, gap := range gaps {
		res.change.Notes = append(res.change.Notes, v1alpha1.Note{Reason: v1alpha1.NoteIncomplete, Message: gap})
	}
	return res, ctx.Err()
}

// tried lists the objects for the dry run. A Secret of decoys would be refused for nothing, and an immutable one would confirm a guess.
func (e *environment) tried(res result) []*unstructured.Unstructured {
	return slices.DeleteFunc(rendered.Written(res.before, res.after), func(obj *unstructured.Unstructured) bool {
		return encrypted(obj) || e.restricted && obj.GetKind() == kindSecret
	})
}

// images lists those of a side's containers.
func images(side rendered.Side) (all []string) {
	for _, obj := range side.Output.Objects {
		plain.Texts("spec", obj.Object["spec"], func(field, text string) {
			if strings.HasSuffix(field, "].image") {
				all = append(all, text)
			}
		})
	}
	return all
}
