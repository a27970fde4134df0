package rendering

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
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
	earlier, later, err := c.tasks()
	if err != nil {
		return res, err
	}
	present, err := later.helmRevision(ctx, earlier.release.Node)
	if err != nil {
		return res, err
	}
	earlier.revision = max(present.number, 1)
	if later.artifact, err = later.fetch(ctx, later.release); err != nil {
		return res, err
	}
	candidates := c.candidates(ctx, earlier)

	if err := c.components.Acquire(ctx, 1); err != nil {
		return res, err
	}
	defer c.components.Release(1)
	before, after, gaps, err := c.sides(ctx, candidates, later, present)
	if err != nil {
		return res, err
	}
	var tried response
	if after.Output.Failure == "" && c.Pending && later.account != nil && !after.Replaces {
		tried = c.try(ctx, later.site, after, rendered.Written(before, after))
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

// sides renders the earlier one only if the later can be rendered.
func (c component) sides(
	ctx context.Context, candidates []task, later task, present helmRevision,
) (before, after rendered.Side, gaps []string, err error) {
	later.revision = c.nextRevision(present, c.own.Before.Spec)
	if after, gaps, err = c.side(ctx, later); err != nil || after.Output.Failure != "" {
		return before, after, gaps, err
	}
	before = c.before(ctx, candidates)
	// A release that Helm has not even recorded leaves an earlier one in place.
	if next := c.nextRevision(present, before.Release); next != later.revision {
		later.revision = next
		after, gaps, err = c.side(ctx, later)
	}
	after.Replaces = c.own.Action == v1alpha1.ActionReplace
	after.FollowsFailure = c.followsFailure(present)
	after.Reinstalls = after.FollowsFailure && present.neverDeployed
	return before, after, gaps, err
}

// nextRevision is Helm's once the change is released on top of a HelmRelease.
func (c component) nextRevision(present helmRevision, released json.RawMessage) int {
	switch {
	case c.own.Action == v1alpha1.ActionReplace, c.followsFailure(present) && present.neverDeployed:
		return 1
	case c.followsFailure(present), c.Pending && (rendered.Upgrades(released, c.own.After.Spec) || c.readsOtherValues()):
		return present.number + 1
	}
	return max(present.number, 1)
}

func (c component) followsFailure(present helmRevision) bool {
	return c.Pending && present.failed && c.own.Action == v1alpha1.ActionUpdate
}

// notes says what only the cluster and the database know of a change.
func (c component) notes(change v1alpha1.RenderedChange, existing, gaps []string) (notes []v1alpha1.Note) {
	for _, o := range change.Objects {
		if o.Action == v1alpha1.ActionCreate && slices.Contains(existing, o.String()) {
			const message = "exists already, and is taken over with what it holds"
			notes = append(notes, v1alpha1.Note{Reason: v1alpha1.NoteExists, Object: o.String(), Message: message})
		}
	}
	if message := c.imageByHand(change.Action); message != "" {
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

// imageByHand says what becomes of an image that was set by hand, if there is one.
func (c component) imageByHand(action v1alpha1.Action) string {
	onlyWritten := action == v1alpha1.ActionNone && c.own.Action == v1alpha1.ActionUpdate
	switch {
	case !slices.Contains(c.ByHand, c.own.After.Component):
	case onlyWritten && c.own.After.ID.Kind() == helmv2.HelmReleaseKind:
		return "an image that was set by hand stays, as Helm has nothing to upgrade; the component is not Ready until a retry puts it back"
	case onlyWritten, action == v1alpha1.ActionUpdate:
		return "an image that was set by hand is put back, which restarts its Pods"
	}
	return ""
}

func (c component) tasks() (before, after task, err error) {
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
	after.site, err = c.to()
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
