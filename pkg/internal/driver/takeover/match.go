package takeover

import (
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// Subject is an environment that may take something over.
type Subject struct {
	Namespace string
	Plan      engine.Plan
	Inventory engine.Inventory
	State     handover.State
}

// candidate is a component's HelmRelease or Kustomization, and the Flux objects of others that run the same.
type candidate struct {
	engine.Node
	ref       handover.Ref
	object    client.Object
	oldOwners []handover.Ref
}

func (c candidate) target() string {
	if hr, ok := c.object.(*helmv2.HelmRelease); ok {
		return hr.GetReleaseNamespace()
	}
	return c.object.(*kustomizev1.Kustomization).Spec.TargetNamespace
}

func (c candidate) handover(from handover.Ref, stage handover.Stage) handover.Handover {
	return handover.Handover{Component: c.Component, Node: c.ID, Identity: c.Identity, From: from, InPlace: from == c.ref, Stage: stage}
}

// candidates lists the plan's releases in order, except those whose handover is under way.
func (s Subject) candidates(ours objects) (candidates []candidate) {
	for _, n := range s.Plan.Nodes {
		underWay := slices.ContainsFunc(s.State, func(h handover.Handover) bool {
			return h.Node == n.ID && h.Stage != handover.Found && h.Fits(s.Plan)
		})
		ref := refTo(n.ID.Kind(), s.Namespace, n.ID.Name())
		if ours[ref] != nil && sourceOf(ours[ref]) != (handover.Ref{}) && n.Component != "" && !underWay {
			candidates = append(candidates, candidate{Node: n, ref: ref, object: ours[ref]})
		}
	}
	return candidates
}

// match gives each candidate its old owners. Components may share a folder and differ only in how they
// build it, so the folder alone counts only after every match by build has been made.
func (s Subject) match(ours, theirs objects) []candidate {
	candidates := s.candidates(ours)
	free := slices.DeleteFunc(theirs.refs(helmv2.HelmReleaseKind, kustomizev1.KustomizationKind), func(ref handover.Ref) bool {
		return slices.ContainsFunc(s.State, func(h handover.Handover) bool {
			return h.From == ref && h.Stage != handover.Found && (h.Stage != handover.Agreed || h.Fits(s.Plan))
		})
	})
	for _, wanted := range []likeness{sameFolderAndBuild, sameFolder} {
		for i, c := range candidates {
			if _, released := s.Inventory[c.ID]; len(c.oldOwners) > 0 || released && wanted == sameFolder {
				continue
			}
			free = slices.DeleteFunc(free, func(ref handover.Ref) bool {
				matches := ref == c.ref || c.runsSame(ours, theirs, theirs[ref], wanted)
				if matches {
					candidates[i].oldOwners = append(candidates[i].oldOwners, ref)
				}
				return matches
			})
		}
	}
	// Beside a local one, an object that deploys to another cluster is only a namesake.
	for i, c := range candidates {
		local := slices.DeleteFunc(slices.Clone(c.oldOwners), func(ref handover.Ref) bool { return ref != c.ref && remote(theirs[ref]) })
		if len(local) > 0 {
			candidates[i].oldOwners = local
		}
	}
	return candidates
}

// likeness says how much two Kustomizations must have in common.
type likeness int

const (
	sameFolder likeness = iota
	sameFolderAndBuild
)

func (c candidate) runsSame(ours, theirs objects, other client.Object, wanted likeness) bool {
	switch own := c.object.(type) {
	case *helmv2.HelmRelease:
		old, ok := other.(*helmv2.HelmRelease)
		return ok && sameRelease(old, own)
	case *kustomizev1.Kustomization:
		old, ok := other.(*kustomizev1.Kustomization)
		return ok && path.Join("/", old.Spec.Path) == path.Join("/", own.Spec.Path) && deploysTo(old, own.Spec.TargetNamespace) &&
			theirs.origin(old).url == ours.origin(own).url && (wanted == sameFolder || sameBuild(old, own))
	}
	return false
}

func sameRelease(a, b *helmv2.HelmRelease) bool {
	return helmstore.Name(a) == helmstore.Name(b) && a.GetReleaseNamespace() == b.GetReleaseNamespace()
}

// deploysTo also holds for a Kustomization that has nothing in any namespace.
func deploysTo(k *kustomizev1.Kustomization, namespace string) bool {
	if k.Spec.TargetNamespace != "" {
		return k.Spec.TargetNamespace == namespace
	}
	all := inventoryOf(k)
	return slices.ContainsFunc(all, func(e inventoryEntry) bool { return e.Namespace == namespace }) ||
		len(all) > 0 && !slices.ContainsFunc(all, func(e inventoryEntry) bool { return e.Namespace != "" })
}

// sameBuild compares what changes a folder's objects.
func sameBuild(a, b *kustomizev1.Kustomization) bool {
	build := func(k *kustomizev1.Kustomization) kustomizev1.KustomizationSpec {
		spec := k.Spec.DeepCopy()
		slices.SortFunc(spec.Images, func(x, y kustomize.Image) int { return strings.Compare(x.Name, y.Name) })
		return kustomizev1.KustomizationSpec{
			NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Components: spec.Components, Images: spec.Images,
			PostBuild: spec.PostBuild, CommonMetadata: spec.CommonMetadata, Patches: patches(spec.Patches),
		}
	}
	return equality.Semantic.DeepEqual(build(a), build(b))
}

// patches gives each patch one spelling, and leaves out those for a Namespace, as every component has one.
func patches(all []kustomize.Patch) (plain []kustomize.Patch) {
	for _, p := range all {
		if data, err := yaml.YAMLToJSON([]byte(p.Patch)); err == nil {
			p.Patch = string(data)
		}
		if p.Target == nil || p.Target.Kind != kindNamespace {
			plain = append(plain, p)
		}
	}
	return plain
}
