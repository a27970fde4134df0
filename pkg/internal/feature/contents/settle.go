package contents

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Settlement ends the keeping of some objects.
type Settlement struct {
	// Unkept lose the annotations. Dropped are deleted, as Flux would have done.
	Unkept, Dropped []Held
	// Left are the keeps that go on.
	Left Keeps
}

// Settle says which objects need not be kept any longer.
func (k Keeps) Settle(d Decided) Settlement {
	out := Settlement{Left: Keeps{}}
	if len(k) == 0 {
		return out
	}
	reported, kept := d.reported(), map[v1alpha1.Object]bool{}
	for id, keep := range k {
		next, end := Keep{Write: keep.Write}, d.ending(id)
		// Helm may have no record of what a failed install has left, and then uninstalls nothing.
		unrecorded := end == endUnwanted && d.Observed[id].NeverDeployed
		for _, o := range keep.Objects {
			switch {
			case end == keepAll, end == endUnwanted && d.wantedBeside(id, o), end == endDropped && reported[o],
				end != unkeepAll && d.ClaimsUnseen && !reported[o]:
				next.Objects = append(next.Objects, o)
				kept[o] = true
				if !reported[o] {
					next.Dropped = append(next.Dropped, o)
				}
			case end == unkeepAll, reported[o] && !unrecorded, d.lasting(o):
				out.Unkept = append(out.Unkept, Held{o, id})
			default:
				out.Dropped = append(out.Dropped, Held{o, id})
			}
		}
		if len(next.Objects) > 0 || d.Decision.Inventory[id].Pending != "" {
			out.Left[id] = next
		}
	}
	// All of an environment's releases share one set of annotations.
	out.Unkept = slices.DeleteFunc(out.Unkept, func(h Held) bool { return h.Kind == kindClaim || kept[h.Object] })
	out.Dropped = slices.DeleteFunc(out.Dropped, func(h Held) bool { return kept[h.Object] })
	return out
}

// ending is how much of a release's keep ends.
type ending int

const (
	keepAll ending = iota
	// endDropped is for the objects that nothing has, and endUnwanted for those that nothing else has.
	endDropped
	endUnwanted
	endAll
	// unkeepAll deletes nothing.
	unkeepAll
)

func (d Decided) ending(id engine.ID) ending {
	e, exists := d.Decision.Inventory[id]
	seen := d.Observed[id]
	switch {
	case !exists, e.Removing && e.Retain:
		return unkeepAll
	case e.Removing:
		return endUnwanted
	case !d.attempted(id) || d.pendingBeside(id):
		return keepAll
	case seen.Status == engine.Ready && seen.Objects == nil, !prunes(e.Node):
		return unkeepAll
	case seen.Status == engine.Ready:
		return endAll
	case seen.Objects != nil && (seen.Status == engine.Expired || seen.Status == engine.Unready):
		// Nothing is left to take them up, and they may have the quota or the volume that their successors wait for.
		return endDropped
	}
	return keepAll
}

// attempted reports whether Flux has the present spec. Only then does its inventory show what the release has dropped.
func (d Decided) attempted(id engine.ID) bool {
	e, seen := d.Decision.Inventory[id], d.Observed[id]
	return e.Pending == "" && seen.Receipt == e.Receipt && seen.Digest == e.Digest
}

// reported holds the objects of other environments, and those in a node's inventory. Flux's labels outlast that.
func (d Decided) reported() map[v1alpha1.Object]bool {
	reported := map[v1alpha1.Object]bool{}
	for _, o := range d.Shared {
		reported[o] = true
	}
	for _, e := range d.Decision.Inventory {
		for _, o := range d.objects(e, d.Contents) {
			reported[o] = true
		}
	}
	return reported
}

// lasting reports whether an object must outlast the release that drops it, because data would go with it.
// A StatefulSet's claims can be parted from it, but an operator's cannot.
func (d Decided) lasting(o v1alpha1.Object) bool {
	return o.Kind == kindClaim || o.Kind == "PersistentVolume" || o.Kind != kindStatefulSet && d.carries(o)
}
