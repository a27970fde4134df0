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
	cat := &catalog{Input: input, byKey: map[key]*Object{}, parents: map[key]bool{}}
	cat.Objects = nil
	var problems model.Problems
	for _, o := range input.Objects {
		switch first := cat.byKey[o.key]; {
		case first == nil:
			cat.byKey[o.key] = o
			cat.Objects = append(cat.Objects, o)
		case groups[o.Kind] != "" && !bytes.Equal(first.Spec, o.Spec):
			at := first.problem("", "")
			problems = append(problems, o.problem("",
				"is given twice, first at %s:%d; give built overlays, and each stage's with --stage NAME=PATH", at.File, at.Line))
		}
		if parent, ok := o.parent(); ok && o.deploys() {
			cat.parents[parent] = true
		}
	}
	slices.SortFunc(cat.Objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	return cat, problems
}

// ancestors lists the Kustomizations above o, the nearest first. The last may be missing from cat.
func (cat *catalog) ancestors(o *Object) (all []key) {
	for o != nil {
		parent, ok := o.parent()
		if !ok || slices.Contains(all, parent) {
			break
		}
		all = append(all, parent)
		o = cat.byKey[parent]
	}
	return all
}

// parentSpec is empty for a Kustomization that cat lacks.
func (cat *catalog) parentSpec(k key) (spec kustomizev1.KustomizationSpec) {
	if o := cat.byKey[k]; o != nil {
		_ = json.Unmarshal(o.Spec, &spec) // A parent is not carried, so what can be read of it will do.
	}
	return spec
}

// ofFlux says whether an entry of an inventory has one of Flux's kinds.
func (k key) ofFlux() bool { return strings.HasSuffix(k.Kind, fluxDomain) }

// isParent says whether o applies HelmReleases or Kustomizations, which become the components.
func (cat *catalog) isParent(o *Object) bool {
	return o.Kind == kustomizev1.KustomizationKind && (cat.parents[o.key] || slices.ContainsFunc(o.inventory(), func(e key) bool {
		return e.Kind == helmv2.HelmReleaseKind+"."+helmv2.GroupVersion.Group ||
			e.Kind == kustomizev1.KustomizationKind+"."+kustomizev1.GroupVersion.Group
	}))
}

// findLeftWithParents names what parents apply to the namespaces themselves, and no component has.
func (im *importer) findLeftWithParents(cat *catalog, namespaces []string) {
	for _, o := range cat.Objects {
		if !cat.isParent(o) || o.managed() {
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
func (im *importer) findUnbuilt(cat *catalog) {
	// Flux labels what it builds.
	unbuilt := slices.DeleteFunc(slices.Clone(cat.Objects), func(o *Object) bool {
		_, built := o.parent()
		return !o.deploys() || o.live() || built
	})
	for _, o := range cat.Objects {
		// Without an inventory, any may be a parent. One that has labelled its children has done its work.
		if o.Kind != kustomizev1.KustomizationKind || cat.parents[o.key] || len(o.inventory()) > 0 && !cat.isParent(o) {
			continue
		}
		spec := cat.parentSpec(o.key)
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
