package rendering

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// candidates lists the states that the cluster may have of the component, newest first, with their artifacts.
// A release that fails may have applied all, some or none of its objects.
func (c component) candidates(ctx context.Context, delivered task) []task {
	all := []task{delivered}
	if c.unverified() {
		for _, nodes := range c.Earlier {
			t := delivered
			t.nodes = nodes
			t.release = diff.Named(nodes, c.own.Name)
			if !slices.ContainsFunc(all, func(other task) bool { return other.release.Digest == t.release.Digest }) {
				all = append(all, t)
			}
		}
	}
	for i, t := range all {
		all[i].artifact, all[i].unfetched = t.fetch(ctx, t.release)
	}
	return all
}

func (c component) unverified() bool {
	return c.own.Before.Exists() && slices.Contains(c.Unverified, c.own.Before.Component)
}

// before renders the one of the candidates that is closest to what the cluster has.
func (c component) before(ctx context.Context, candidates []task) rendered.Side {
	var sides []rendered.Side
	var failed rendered.Side
	for _, t := range slices.Backward(candidates) {
		side, _, err := c.side(ctx, t)
		if err != nil {
			side.Output.Failure = err.Error()
		}
		if side.Output.Failure != "" {
			failed = side
		} else {
			sides = slices.Insert(sides, 0, side)
		}
	}
	switch at := candidates[0].site; {
	case len(sides) == 0:
		return failed
	case len(sides) == 1 || at.account == nil:
		return sides[0]
	default:
		return at.closest(ctx, sides)
	}
}

// closest gives the first of the sides from which the fewest live objects differ.
func (s site) closest(ctx context.Context, sides []rendered.Side) rendered.Side {
	// live has the objects of all sides that exist.
	live := map[v1alpha1.Object]*unstructured.Unstructured{}
	for _, side := range sides {
		how := settingsOf(side)
		for _, obj := range side.Output.Objects {
			found := how.placed(obj)
			if s.account.Get(ctx, client.ObjectKeyFromObject(found), found) == nil {
				live[identity(how.placed(obj))] = found
			}
		}
	}
	distances := make([]int, len(sides))
	for i, side := range sides {
		how := settingsOf(side)
		others := maps.Clone(live)
		for _, obj := range side.Output.Objects {
			tried := how.placed(obj)
			id := identity(tried)
			delete(others, id)
			if live[id] == nil || s.dryRun(ctx, how, tried) != nil || !reflect.DeepEqual(content(live[id]), content(tried)) {
				distances[i]++
			}
		}
		distances[i] += len(others)
	}
	return sides[slices.Index(distances, slices.Min(distances))]
}

func identity(obj *unstructured.Unstructured) v1alpha1.Object {
	return v1alpha1.Object{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// content is an object without what the API server and the controllers keep up to date.
func content(obj *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(obj.Object)
	fields["metadata"] = obj.GetLabels()
	delete(fields, "status")
	return fields
}
