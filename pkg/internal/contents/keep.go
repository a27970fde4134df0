package contents

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/rollout"
)

// Keeps holds, for each release, the objects that Flux must not delete for now. Its JSON form is stored.
//
// Nothing tells beforehand which objects a new chart has. So while another release is yet to be
// applied, any object may be on its way there, and all are kept. Once all is ready, stackbridge
// deletes those that no release has.
type Keeps map[rollout.ID]Keep

// Keep is stored before its objects are annotated.
type Keep struct {
	Objects []v1alpha1.Object `json:"objects,omitempty"`
	// Write names the last write that the objects were annotated for.
	Write string `json:"write,omitempty"`
}

// Scene is a decision, and what it was made on.
type Scene struct {
	World
	Contents Contents
	Decision rollout.Decision
	// Shared are the objects that another environment has too.
	Shared []v1alpha1.Object
}

// Guard is what must be kept before a release is written.
type Guard struct {
	// Needed are known to be another's too, or to take a claim along. Possible may be on their way to another release.
	Needed, Possible []v1alpha1.Object
	// Yielded are the claims that a removal has consent to delete, or leaves to Flux.
	Yielded []v1alpha1.Object
}

// WriteOf tells one write to a node from the next.
func WriteOf(step rollout.Entry) string {
	return fmt.Sprint(step.Due, " ", step.Revision, " ", step.Digest)
}

// Guard says what to keep before a step. Claims are left out unless it is a removal: they are always kept.
func (s Scene) Guard(step rollout.Entry) (g Guard) {
	n := s.Contents.Nodes[step.ID]
	uninstalls := step.Due == rollout.Remove && !step.Retain
	if !IsRelease(step.ID) || len(n.Objects) == 0 || !uninstalls && !step.Orphan && (step.Due != rollout.Apply || !prunes(step)) {
		return g
	}
	pending := step.Due == rollout.Apply && slices.ContainsFunc(s.Plan.Nodes, func(other rollout.Node) bool {
		return IsRelease(other.ID) && other.ID != step.ID && !s.ready(other.ID)
	})
	for _, o := range n.Objects {
		switch {
		case o.Kind == kindClaim && step.Due == rollout.Apply:
		case !step.Orphan && s.wantedBeside(step.ID, o), step.Due == rollout.Apply && s.carries(o):
			g.Needed = append(g.Needed, o)
		case o.Kind == kindClaim:
			g.Yielded = append(g.Yielded, o)
		case pending:
			g.Possible = append(g.Possible, o)
		}
	}
	return g
}

// prunes is false for a Kustomization that deletes nothing.
func prunes(e rollout.Entry) bool {
	var release struct{ Spec struct{ Prune *bool } }
	_ = json.Unmarshal(e.Spec, &release) // It was rendered from Flux's types.
	return release.Spec.Prune == nil || *release.Spec.Prune
}

func (s Scene) ready(id rollout.ID) bool { return !s.Decision.State.Nodes[id].ReadyAt.IsZero() }

// wantedBeside reports whether another environment has an object, or another node that is not being uninstalled.
func (s Scene) wantedBeside(id rollout.ID, o v1alpha1.Object) bool {
	return slices.Contains(s.Shared, o) || s.Contents.holds(o, func(other rollout.ID) bool {
		e, ok := s.Decision.Inventory[other]
		return ok && other != id && (!e.Removing || e.Retain)
	})
}

// carries reports whether deleting an object may delete a claim.
func (s Scene) carries(o v1alpha1.Object) bool {
	return o.Kind == kindNamespace || o.Kind == kindDefinition || len(s.OwnedBy(o)) > 0
}

// OwnedBy lists the claims that would go with an object, whether or not a component still has that.
func (w World) OwnedBy(o v1alpha1.Object) (owned []v1alpha1.VolumeClaim) {
	for _, l := range w.Live {
		if l.Kind == kindClaim && l.owner().Kind != "" && (l.owner() == o || w.topOwner(l) == o) {
			owned = append(owned, l.claim(""))
		}
	}
	return owned
}

// Planning returns the keeps with all that the decision's steps need.
func (k Keeps) Planning(s Scene) Keeps {
	next := Keeps{}
	maps.Copy(next, k)
	for _, step := range s.Decision.Steps {
		if keep, g := next[step.ID], s.Guard(step); keep.Write != WriteOf(step) && len(g.Needed)+len(g.Possible) > 0 {
			keep.Objects = distinct(slices.Concat(keep.Objects, g.Needed, g.Possible))
			next[step.ID] = keep
		}
	}
	return next
}

// Settlement ends the keeping of some objects.
type Settlement struct {
	// Released lose the annotations. Dropped are deleted, as Flux would have done.
	Released, Dropped []Held
	// Left are the keeps that go on.
	Left Keeps
}

// Settle says which objects need not be kept any longer.
func (k Keeps) Settle(s Scene) Settlement {
	out := Settlement{Left: Keeps{}}
	allReady := !slices.ContainsFunc(s.Plan.Nodes, func(n rollout.Node) bool { return !s.ready(n.ID) })
	for id, keep := range k {
		var left []v1alpha1.Object
		for _, o := range keep.Objects {
			switch s.fate(id, o, allReady) {
			case stay:
				left = append(left, o)
			case release:
				out.Released = append(out.Released, Held{o, id})
			case drop:
				out.Dropped = append(out.Dropped, Held{o, id})
			}
		}
		if e := s.Decision.Inventory[id]; len(left) > 0 || e.Due != "" {
			out.Left[id] = Keep{left, keep.Write}
		}
	}
	// All of an environment's releases share one set of annotations.
	out.Released = slices.DeleteFunc(out.Released, func(h Held) bool {
		return h.Kind == kindClaim || slices.ContainsFunc(slices.Collect(maps.Values(out.Left)), func(keep Keep) bool {
			return slices.Contains(keep.Objects, h.Object)
		})
	})
	return out
}

type fate int

const (
	stay fate = iota
	release
	drop
)

func (s Scene) fate(id rollout.ID, o v1alpha1.Object, allReady bool) fate {
	e, exists := s.Decision.Inventory[id]
	seen := s.Observed[id]
	// Only an attempt at the present spec has left an inventory that shows what the release has dropped.
	attempted := e.Due == "" && seen.Follows == e.Receipt && seen.Digest == e.Digest
	switch {
	case !exists, e.Removing && e.Retain:
		return release
	case e.Removing && s.wantedBeside(id, o), s.ClaimsUnseen && !s.reported(o):
		return stay
	case e.Removing, allReady && attempted && seen.Verdict == rollout.Ready:
		if s.reported(o) || s.lasting(o) {
			return release
		}
		return drop
	case attempted && s.failed(id) && o.Group == appsv1.GroupName && !s.reported(o) && !s.lasting(o):
		// Its Pods may have the quota or the volume that those of its successor wait for.
		return drop
	}
	return stay
}

func (s Scene) failed(id rollout.ID) bool {
	verdict := s.Observed[id].Verdict
	return verdict == rollout.Expired || verdict == rollout.Unready
}

// reported reports whether an object is another environment's, or in a node's inventory. Flux's labels outlast that.
func (s Scene) reported(o v1alpha1.Object) bool {
	for _, e := range s.Decision.Inventory {
		if s.Contents.Nodes[e.ID].has(o) && slices.Contains(s.objects(e, s.Contents), o) {
			return true
		}
	}
	return slices.Contains(s.Shared, o)
}

// lasting reports whether an object must outlast the release that drops it, because data would go with it.
// A StatefulSet's claims can be parted from it, but an operator's cannot.
func (s Scene) lasting(o v1alpha1.Object) bool {
	return o.Kind == kindClaim || o.Kind == "PersistentVolume" || o.Kind != kindStatefulSet && s.carries(o)
}
