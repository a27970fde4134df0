package contents

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

const (
	annotationHelmPolicy = "helm.sh/resource-policy"
	annotationPrune      = "kustomize.toolkit.fluxcd.io/prune"
	annotationReconcile  = "kustomize.toolkit.fluxcd.io/reconcile"
	annotationApply      = "kustomize.toolkit.fluxcd.io/ssa"
	// annotationKept tells our use of the other two from an author's.
	annotationKept = "stackbridge.dev/kept"
)

// KeepAnnotations keep a live object from being deleted by a Helm upgrade or by a Kustomization.
// A Helm uninstall does not read them.
func KeepAnnotations() map[string]string {
	return map[string]string{annotationHelmPolicy: "keep", annotationPrune: "disabled", annotationKept: "true"}
}

// Kept reports whether stackbridge has given an object the [KeepAnnotations].
func Kept(obj metav1.Object) bool { return obj.GetAnnotations()[annotationKept] != "" }

// KeptByAuthor reports whether someone else has told the release never to delete an object.
func KeptByAuthor(obj metav1.Object, release engine.ID) bool {
	return !Kept(obj) && spares(obj, release)
}

// spares reports whether a release would leave an object that it no longer has.
func spares(obj metav1.Object, release engine.ID) bool {
	if release.Kind() == helmv2.HelmReleaseKind {
		return obj.GetAnnotations()[annotationHelmPolicy] == "keep"
	}
	says := func(key, value string) bool {
		return obj.GetAnnotations()[key] == value || obj.GetLabels()[key] == value
	}
	return says(annotationPrune, "disabled") || says(annotationReconcile, "disabled") || says(annotationApply, "Ignore")
}

// SaysKeep matches the annotations and labels that [Kept] and [KeptByAuthor] read. A watch must not drop them.
func SaysKeep(key string) bool {
	return slices.Contains([]string{annotationKept, annotationHelmPolicy, annotationPrune, annotationReconcile, annotationApply}, key)
}

// Held is an object, and the release that has it.
type Held struct {
	v1alpha1.Object
	Release engine.ID
}

// Exposed lists the claims that a release which stays would delete if it dropped them.
func (s LiveState) Exposed(found Contents) (exposed []Held) {
	for _, l := range claimsAmong(s.Live) {
		for _, id := range found.ids() {
			applied := slices.Contains(found.Nodes[id].Objects, l.Object) || AppliedBy(l.meta, s.Namespace, id)
			if applied && IsRelease(id) && !s.Inventory[id].Removing && !spares(l.meta, id) {
				exposed = append(exposed, Held{l.Object, id})
			}
		}
	}
	return exposed
}

// Inherited lists the claims that a release would delete if it dropped them as it takes over what runs.
// It is empty until the environment has the access with which to protect them.
func (s LiveState) Inherited() (exposed []Held) {
	unwritten := func(n engine.Node) bool { return n.Stage == engine.StageAccess && s.Inventory[n.ID].Receipt == "" }
	if slices.ContainsFunc(s.Plan.Nodes, unwritten) {
		return nil
	}
	for _, n := range s.Plan.Nodes {
		if _, delivered := s.Inventory[n.ID]; delivered || !IsRelease(n.ID) {
			continue
		}
		for _, l := range s.Live {
			if l.Kind != kindClaim || spares(l.meta, n.ID) {
				continue
			}
			name := l.meta.GetAnnotations()[annotationRelease]
			if AppliedBy(l.meta, s.Namespace, n.ID) || name != "" && name == specOf(n).ReleaseName {
				exposed = append(exposed, Held{l.Object, n.ID})
			}
		}
	}
	return exposed
}
