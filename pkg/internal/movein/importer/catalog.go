package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// catalog is an Input, ready for looking things up.
type catalog struct {
	Input
	byKey map[key]*Object
	// parents are the Kustomizations that HelmReleases and Kustomizations name as theirs.
	parents map[key]bool
}

func newCatalog(input Input) (*catalog, model.Problems) {
	w := &catalog{Input: input, byKey: map[key]*Object{}, parents: map[key]bool{}}
	w.Objects = nil
	var problems model.Problems
	for _, o := range input.Objects {
		switch first := w.byKey[o.key]; {
		case first == nil:
			w.byKey[o.key] = o
			w.Objects = append(w.Objects, o)
		case groups[o.Kind] != "" && !bytes.Equal(first.Spec, o.Spec):
			at := first.problem("", "")
			problems = append(problems, o.problem("",
				"is given twice, first at %s:%d; give built overlays, and each stage's with --stage NAME=PATH", at.File, at.Line))
		}
		if parent, ok := o.parent(); ok && o.deploys() {
			w.parents[parent] = true
		}
	}
	slices.SortFunc(w.Objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	return w, problems
}

// ancestors lists the Kustomizations above o, the nearest first. The last may be missing from w.
func (w *catalog) ancestors(o *Object) (all []key) {
	for o != nil {
		parent, ok := o.parent()
		if !ok || slices.Contains(all, parent) {
			break
		}
		all = append(all, parent)
		o = w.byKey[parent]
	}
	return all
}

// parentSpec is empty for a Kustomization that w lacks.
func (w *catalog) parentSpec(k key) (spec kustomizev1.KustomizationSpec) {
	if o := w.byKey[k]; o != nil {
		_ = json.Unmarshal(o.Spec, &spec) // A parent is not carried, so what can be read of it will do.
	}
	return spec
}

// ofFlux says whether an entry of an inventory has one of Flux's kinds.
func (k key) ofFlux() bool { return strings.HasSuffix(k.Kind, fluxDomain) }

// isParent says whether o applies HelmReleases or Kustomizations, which become the components.
func (w *catalog) isParent(o *Object) bool {
	return o.Kind == kustomizev1.KustomizationKind && (w.parents[o.key] || slices.ContainsFunc(o.inventory(), func(e key) bool {
		return e.Kind == helmv2.HelmReleaseKind+"."+helmv2.GroupVersion.Group ||
			e.Kind == kustomizev1.KustomizationKind+"."+kustomizev1.GroupVersion.Group
	}))
}

// findLeftWithParents names what parents apply to the namespaces themselves, and no component has.
func (im *importer) findLeftWithParents(w *catalog, namespaces []string) {
	for _, o := range w.Objects {
		if !w.isParent(o) || o.managed() {
			continue
		}
		for _, namespace := range namespaces {
			var left []string
			for _, e := range o.inventory() {
				// Secrets and ConfigMaps get their notes where they are named.
				if e.Namespace == namespace && !e.ofFlux() && e.Kind != kindSecret && e.Kind != kindConfigMap {
					left = append(left, e.Kind+" "+e.Name)
				}
			}
			if len(left) > 0 {
				im.drop(o, "status.inventory", "what else this parent applies in %s stays with it: %s; "+
					"to carry that, give it a Kustomization of its own, and import again",
					namespace, strings.Join(sortedSet(left), ", "))
			}
		}
	}
}

// findUnbuilt warns of each Kustomization that, as a parent, would change objects which are given as they are in Git.
func (im *importer) findUnbuilt(w *catalog) {
	// Flux labels what it builds.
	unbuilt := slices.DeleteFunc(slices.Clone(w.Objects), func(o *Object) bool {
		_, built := o.parent()
		return !o.deploys() || o.live() || built
	})
	for _, o := range w.Objects {
		// Without an inventory, any may be a parent. One that has labelled its children has done its work.
		if o.Kind != kustomizev1.KustomizationKind || w.parents[o.key] || len(o.inventory()) > 0 && !w.isParent(o) {
			continue
		}
		spec := w.parentSpec(o.key)
		other := slices.ContainsFunc(unbuilt, func(child *Object) bool { return child != o })
		moves := spec.TargetNamespace != "" && slices.ContainsFunc(unbuilt, func(child *Object) bool {
			return child != o && child.Namespace != spec.TargetNamespace && child.placement().TargetNamespace == ""
		})
		changes := fields{}.set("patches", spec.Patches).set("components", spec.Components).set("targetNamespace", moves).
			set("namePrefix", spec.NamePrefix).set("nameSuffix", spec.NameSuffix)
		if other && len(changes) > 0 {
			im.warn(o, "", "if it is the parent of objects in these files, they lack its %s; "+
				"import from the cluster, or what flux build kustomization %s --dry-run prints",
				strings.Join(slices.Sorted(maps.Keys(changes)), ", "), o.Name)
		}
	}
}
