package contents

import (
	"fmt"
	"maps"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// Keeps holds, for each release, the objects that Flux must not delete for now. Its JSON form is stored.
//
// Nothing tells beforehand which objects a new chart has. So while another release is yet to be
// applied, any object may be on its way there, and all are kept. Once the others are ready,
// stackbridge deletes those that no release has.
type Keeps map[engine.ID]Keep

// Keep is stored before its objects are annotated.
type Keep struct {
	Objects []v1alpha1.Object `json:"objects,omitempty"`
	// Dropped are those of them that nothing has now.
	Dropped []v1alpha1.Object `json:"dropped,omitempty"`
	// Write names the last write that the objects were annotated for, or is [Ahead].
	Write string `json:"write,omitempty"`
}

// Decided is a decision, with the live state and the contents that it was made on.
type Decided struct {
	LiveState
	Contents Contents
	Decision engine.Decision
	// Shared are the objects that another environment has too, and the CRDs whose resources are [Decided.Wanted].
	Shared []v1alpha1.Object
	// Installing has the objects of each first install that a write cuts short. Flux has yet to report them.
	Installing map[engine.ID][]v1alpha1.Object
	// Teardown is set while the environment is deleted.
	Teardown bool
	Now      time.Time
}

// Guard is what must be kept before a release is written.
type Guard struct {
	// Needed are known to be another's too, or to take a claim along. Possible may be on their way to another release.
	Needed, Possible []v1alpha1.Object
	// Yielded are the claims that a removal has consent to delete, or leaves to Flux.
	Yielded []v1alpha1.Object
}

// WriteOf identifies a write to a node.
func WriteOf(write engine.Entry) string {
	return fmt.Sprint(write.Pending, " ", write.Revision, " ", write.Digest)
}

// Guard says what to keep before a write. Claims are left out unless it is a removal: they are always kept.
func (d Decided) Guard(write engine.Entry) (g Guard) {
	n, removal := d.Contents.Nodes[write.ID], write.Pending == engine.Remove
	if installing := d.Installing[write.ID]; len(installing) > 0 {
		n.Objects = distinct(slices.Concat(n.Objects, installing))
	}
	switch {
	case !IsRelease(write.ID):
	case removal && write.Orphan:
		g.Yielded = ofKind(n.Objects, kindClaim)
	case removal && !write.Retain:
		return d.beforeUninstall(write.ID, n)
	// Another attempt that reads other values can drop objects too.
	case !removal && (write.Pending == engine.Apply || len(write.ValuesFrom) > 0) && len(n.Objects) > 0 && prunes(write.Node):
		// Helm compares with its last success, so what a failed attempt has added falls to the keep.
		failed := write.ID.Kind() == helmv2.HelmReleaseKind && d.Observed[write.ID].Status != engine.Ready
		pending := failed || d.pendingBeside(write.ID)
		for _, o := range n.Objects {
			switch {
			case o.Kind == kindClaim:
			case d.wantedBeside(write.ID, o), d.carries(o):
				g.Needed = append(g.Needed, o)
			case pending:
				g.Possible = append(g.Possible, o)
			}
		}
	}
	return g
}

func prunes(n engine.Node) bool { return ptr.Deref(specOf(n).Prune, true) }

func (d Decided) beforeUninstall(id engine.ID, n Node) (g Guard) {
	for _, o := range n.Objects {
		stays := slices.ContainsFunc(n.Claims, func(c v1alpha1.VolumeClaim) bool { return c.Stays && ObjectOf(c) == o })
		if stays || d.wantedBeside(id, o) {
			g.Needed = append(g.Needed, o)
		} else if o.Kind == kindClaim {
			g.Yielded = append(g.Yielded, o)
		}
	}
	// An attempt that has not ended may have taken up what another node has.
	if d.Observed[id].Status == engine.Working {
		g.Possible = slices.DeleteFunc(d.Contents.Objects(), func(o v1alpha1.Object) bool { return n.has(o) || !d.wantedBeside(id, o) })
	}
	return g
}

// Spared is what the uninstall of a Helm release must leave. That reads no annotation, and what it deletes may not be reported yet.
type Spared struct {
	Objects []v1alpha1.Object
	// Vital is set if one is known to be the release's too, or holds data.
	Vital bool
}

// Spared says what a write must leave. A teardown has consent for every claim, or has found none to lose.
func (d Decided) Spared(write engine.Entry) Spared {
	g := d.Guard(write)
	spared := Spared{slices.Concat(g.Needed, g.Possible), len(g.Needed) > 0}
	for _, l := range d.Live {
		if l.Kind == kindClaim && !d.Teardown && !write.Retain && !slices.Contains(g.Yielded, l.Object) {
			spared = Spared{append(spared.Objects, l.Object), true}
		}
	}
	return spared
}

// LeavingDefinitions lists the CRDs of the releases that are being uninstalled.
func (d Decided) LeavingDefinitions() (definitions []v1alpha1.Object) {
	for id, e := range d.Decision.Inventory {
		if e.Removing && !e.Retain {
			definitions = append(definitions, d.Contents.Nodes[id].definitions()...)
		}
	}
	return distinct(definitions)
}

// Wanted reports whether a node that stays has an object, or it is somebody else's in another namespace.
func (d Decided) Wanted(o v1alpha1.Object) bool {
	return d.wantedBeside("", o) || o.Namespace != d.Namespace && !d.Contents.holds(o, anyNode)
}

// pendingBeside reports whether a release other than these may yet take up an object.
func (d Decided) pendingBeside(ids ...engine.ID) bool {
	return slices.ContainsFunc(d.Plan.Nodes, func(n engine.Node) bool {
		return IsRelease(n.ID) && !d.ready(n.ID) && !slices.Contains(ids, n.ID)
	})
}

func (d Decided) ready(id engine.ID) bool { return !d.Decision.State.Nodes[id].ReadyAt.IsZero() }

// wantedBeside reports whether another environment has an object, or another node that is not being uninstalled.
func (d Decided) wantedBeside(id engine.ID, o v1alpha1.Object) bool {
	return slices.Contains(d.Shared, o) || d.Contents.holds(o, func(other engine.ID) bool {
		e, ok := d.Decision.Inventory[other]
		return ok && other != id && (!e.Removing || e.Retain)
	})
}

// carries reports whether deleting an object may delete a claim.
func (d Decided) carries(o v1alpha1.Object) bool {
	return o.Kind == kindNamespace || o.Kind == kindDefinition || len(d.OwnedBy(o)) > 0
}

// OwnedBy lists the claims that would go with an object, whether or not a component still has that.
func (s LiveState) OwnedBy(o v1alpha1.Object) (owned []v1alpha1.VolumeClaim) {
	for _, l := range s.Live {
		if l.Kind == kindClaim && slices.Contains(s.carriers(l), o) {
			owned = append(owned, l.claim(""))
		}
	}
	return owned
}

// Planning returns the keeps with all that the decision's writes need, and those that come next.
func (k Keeps) Planning(d Decided) Keeps {
	next := Keeps{}
	maps.Copy(next, k)
	for _, write := range slices.Concat(d.Decision.Writes, k.Early(d)) {
		keep, g := next[write.ID], d.Guard(write)
		if keep.Write == WriteOf(write) || len(g.Needed)+len(g.Possible) == 0 {
			continue
		}
		objects := distinct(slices.Concat(keep.Objects, g.Needed, g.Possible))
		if len(objects) > len(keep.Objects) {
			keep.Write = ""
		}
		keep.Objects = objects
		next[write.ID] = keep
	}
	return next
}

var (
	// KeepsStatus lists the objects that are kept from deletion while releases change.
	KeepsStatus = section.New[Keeps]("keeps")
	// UnprotectedStatus says why the cluster does not let the volume claims be seen or protected.
	UnprotectedStatus = section.New[string]("unprotected")
)
