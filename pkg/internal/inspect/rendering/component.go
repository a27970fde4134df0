package rendering

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

var errNewRepository = errors.New("the environment does not read this repository yet, so only a deployer can have Flux fetch it")

// component is one pair of an environment, with what the components before it make on either side.
type component struct {
	*environment
	own     diff.Pair
	was, is made
}

func (c component) readsOtherValues() bool {
	return slices.ContainsFunc(reads(c.own), func(id string) bool { return !reflect.DeepEqual(c.was[id], c.is[id]) })
}

// render fetches, renders and compares both sides.
func (c component) render(ctx context.Context) (res result, err error) {
	if err := c.budget.spend(v1alpha1.RenderedChange{}); err != nil {
		return res, err
	}
	earlier, later, err := c.tasks(ctx)
	if err != nil {
		return res, err
	}
	if later.artifact, err = later.fetch(ctx, later.release); err != nil {
		return res, err
	}
	candidates := c.candidates(ctx, earlier)

	if err := c.components.Acquire(ctx, 1); err != nil {
		return res, err
	}
	defer c.components.Release(1)
	after, gaps, err := c.side(ctx, later)
	if err != nil {
		return res, err
	}
	after.Replaces = c.own.Action == v1alpha1.ActionReplace
	var before rendered.Side
	var tried response
	if after.Output.Failure == "" {
		before = c.before(ctx, candidates)
		if c.Pending && later.account != nil && !after.Replaces {
			tried = c.try(ctx, later.site, after, rendered.Written(before, after))
		}
	}
	if before.Public != nil || after.Public != nil {
		gaps = append(gaps, "other values in its Secrets do not give all of its objects, so those show only words of its files and values")
	}
	res.change.RenderedChange = rendered.Compare(before, after, tried.refusals)
	res.change.Images = sets.List(images(after).Difference(images(before)))
	res.change.Notes = append(res.change.Notes, c.notes(res.change.RenderedChange, tried.existing, append(gaps, tried.gaps...))...)
	res.was = madeBy(before)
	res.is = madeBy(after).without(res.change.Objects, c.To.Namespace)
	return res, ctx.Err()
}

// notes says what only the cluster and the database know of a change.
func (c component) notes(change v1alpha1.RenderedChange, existing, gaps []string) (notes []v1alpha1.Note) {
	for _, o := range change.Objects {
		if o.Action == v1alpha1.ActionCreate && slices.Contains(existing, o.String()) {
			const message = "exists already, and is taken over with what it holds"
			notes = append(notes, v1alpha1.Note{Reason: v1alpha1.NoteExists, Object: o.String(), Message: message})
		}
	}
	if change.Action == v1alpha1.ActionUpdate && slices.Contains(c.ByHand, c.own.After.Component) {
		const message = "an image that was set by hand is put back, which restarts its Pods"
		notes = append(notes, v1alpha1.Note{Reason: v1alpha1.NoteImage, Message: message})
	}
	if c.unverified() {
		gaps = append(gaps, "its last release has not been Ready, so this starts from the release that the cluster is closest to")
	}
	for _, gap := range gaps {
		notes = append(notes, v1alpha1.Note{Reason: v1alpha1.NoteIncomplete, Message: gap})
	}
	return notes
}

func (c component) tasks(ctx context.Context) (before, after task, err error) {
	repository := c.own.After.Repository()
	known := func(other diff.Pair) bool { return other.Before.Repository() == repository }
	if c.restricted && repository != "" && !slices.ContainsFunc(c.pairs, known) {
		return before, after, errNewRepository
	}
	before = task{subject: &c.Subject, release: c.own.Before, nodes: c.Before, made: c.was}
	after = task{subject: &c.Subject, release: c.own.After, nodes: c.After, made: c.is, after: true}
	if before.site, err = c.from(); err != nil {
		return before, after, err
	}
	if after.site, err = c.to(); err != nil {
		return before, after, err
	}
	present, err := after.helmRevision(ctx, before.release.Node)
	before.revision = max(present, 1)
	switch {
	case c.own.Action == v1alpha1.ActionReplace:
		after.revision = 1
	case c.Pending && (rendered.Upgrades(before.release.Spec, after.release.Spec) || c.readsOtherValues()):
		after.revision = present + 1
	default:
		after.revision = before.revision
	}
	return before, after, err
}

// images gives those of a side's containers.
func images(side rendered.Side) sets.Set[string] {
	all := sets.New[string]()
	for _, obj := range side.Output.Objects {
		plain.Texts("spec", obj.Object["spec"], func(field, text string) {
			if strings.HasSuffix(field, "].image") {
				all.Insert(text)
			}
		})
	}
	return all
}
