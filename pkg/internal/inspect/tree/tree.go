// Package tree reads the contents of releases from the API server, together with what Kubernetes and operators have made for them.
// It is the one answer to the question which Pods are a component's.
package tree

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Tree is what the cluster says. It holds no Secret and no log.
type Tree struct {
	Releases map[engine.ID]*Release
	// Objects are the workloads, Pods, volume claims and custom resources where the releases deploy, whoever's they are.
	// They come newest first, and each has its kind set.
	Objects []client.Object
	// Unread says what could not be read, in words that tenants may see.
	Unread []string
	// Incomplete is set if that includes a release, or a kind that any Pod depends on.
	Incomplete bool
	// checks is set if a check was asked for, which has Jobs and no release.
	checks bool
}

// Name is the name of an object that has its kind set.
func Name(obj client.Object) v1alpha1.Object {
	kind := obj.GetObjectKind().GroupVersionKind()
	return v1alpha1.Object{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// RunsPods reports whether a node can have Pods, and so is worth reading.
func RunsPods(id engine.ID) bool { return contents.IsRelease(id) || id.Kind() == render.JobCheckKind }

// Runs lists the Jobs that are kept of a check, and their Pods.
func (t Tree) Runs(component string) []client.Object {
	return t.where(func(obj client.Object) bool { return t.checks && obj.GetLabels()[render.LabelCheck] == component })
}

// Roots lists what a release has made itself.
func (t Tree) Roots(r *Release) []client.Object {
	return t.where(func(obj client.Object) bool { return r.lists(Name(obj)) || r.made(obj) && !t.hasOwner(obj) })
}

// Children lists what has been made for an object: what it owns, and what Flux has applied for it.
func (t Tree) Children(parent client.Object) []client.Object {
	name := Name(parent)
	nested := strings.HasSuffix(name.Group, ".toolkit.fluxcd.io")
	return t.where(func(obj client.Object) bool {
		applied := nested && contents.AppliedBy(obj, name.Namespace, engine.ID(name.String()))
		return ownedBy(obj, parent.GetUID()) || applied && !t.hasOwner(obj)
	})
}

// All lists the roots of a release and their descendants, each once.
func (t Tree) All(r *Release) []client.Object {
	all := t.Roots(r)
	for i := 0; i < len(all); i++ {
		for _, child := range t.Children(all[i]) {
			if !slices.Contains(all, child) {
				all = append(all, child)
			}
		}
	}
	return all
}

func (t Tree) where(match func(client.Object) bool) (found []client.Object) {
	for _, obj := range t.Objects {
		if match(obj) {
			found = append(found, obj)
		}
	}
	return found
}

// hasOwner reports whether obj is reached through another object. Operators often copy Flux's labels to what they make.
func (t Tree) hasOwner(obj client.Object) bool {
	return len(obj.GetOwnerReferences()) > 0 &&
		slices.ContainsFunc(t.Objects, func(other client.Object) bool { return ownedBy(obj, other.GetUID()) })
}

func ownedBy(obj client.Object, owner types.UID) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner })
}

// NewestFirst orders objects by their creation, and then by name.
func NewestFirst(a, b client.Object) int {
	return cmp.Or(b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time), strings.Compare(a.GetName(), b.GetName()))
}
