package takeover

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

const kindNamespace = "Namespace"

func refTo(kind, namespace, name string) handover.Ref {
	return handover.Ref{Kind: kind, Namespace: namespace, Name: name}
}

// objects are those of a cluster, or of a plan.
type objects map[handover.Ref]client.Object

// objectsOf reads the Kubernetes objects of a plan.
func objectsOf(plan engine.Plan) (objects, error) {
	all := objects{}
	for _, n := range plan.Nodes {
		if n.Kind != nodekind.Object {
			continue
		}
		obj, err := kube.New(n.ID.Kind())
		if err == nil {
			err = json.Unmarshal(n.Spec, obj)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the planned %s: %w", n.ID, err)
		}
		all[refTo(n.ID.Kind(), obj.GetNamespace(), obj.GetName())] = obj
	}
	return all, nil
}

// refs lists those of the given kinds, in order.
func (o objects) refs(kinds ...string) (refs []handover.Ref) {
	for ref := range o {
		if slices.Contains(kinds, ref.Kind) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b handover.Ref) int { return cmp.Compare(a.String(), b.String()) })
	return refs
}

// sourceOf names what obj reads. It is zero for a repository.
func sourceOf(obj client.Object) handover.Ref {
	switch o := obj.(type) {
	case *helmv2.HelmRelease:
		if ref := o.Spec.ChartRef; ref != nil {
			return refTo(ref.Kind, cmp.Or(ref.Namespace, o.Namespace), ref.Name)
		}
		if chart := o.Spec.Chart; chart != nil {
			ref := chart.Spec.SourceRef
			return refTo(ref.Kind, cmp.Or(ref.Namespace, o.Namespace), ref.Name)
		}
	case *kustomizev1.Kustomization:
		ref := o.Spec.SourceRef
		return refTo(ref.Kind, cmp.Or(ref.Namespace, o.Namespace), ref.Name)
	case *sourcev1.HelmChart:
		return refTo(o.Spec.SourceRef.Kind, o.Namespace, o.Spec.SourceRef.Name)
	}
	return handover.Ref{}
}

// sources lists what obj reads, directly or not.
func (o objects) sources(obj client.Object) (chain []handover.Ref) {
	for ref := sourceOf(obj); o[ref] != nil; ref = sourceOf(o[ref]) {
		chain = append(chain, ref)
	}
	return chain
}

// origin is where a release comes from. version is a chart's, or else a tag.
type origin struct {
	kind, url, chart, version string
	valuesFiles               bool
}

func (o objects) origin(obj client.Object) (from origin) {
	if hr, ok := obj.(*helmv2.HelmRelease); ok && hr.Spec.Chart != nil {
		spec := hr.Spec.Chart.Spec
		from = origin{chart: spec.Chart, version: spec.Version, valuesFiles: len(spec.ValuesFiles) > 0}
	}
	for _, ref := range o.sources(obj) {
		from.kind = ref.Kind
		switch source := o[ref].(type) {
		case *sourcev1.HelmChart:
			spec := source.Spec
			from = origin{kind: ref.Kind, chart: spec.Chart, version: spec.Version, valuesFiles: len(spec.ValuesFiles) > 0}
		case *sourcev1.HelmRepository:
			from.url = source.Spec.URL
		case *sourcev1.GitRepository:
			from.url = source.Spec.URL
			from.version = cmp.Or(source.Spec.Reference, &sourcev1.GitRepositoryRef{}).Tag
		case *sourcev1.OCIRepository:
			from.url = source.Spec.URL
			from.version = cmp.Or(source.Spec.Reference, &sourcev1.OCIRepositoryRef{}).Tag
		}
	}
	from.url = strings.TrimSuffix(strings.TrimRight(from.url, "/"), ".git")
	return from
}

// parents lists the Kustomizations that apply an object.
func (o objects) parents(ref handover.Ref) []handover.Ref {
	return slices.DeleteFunc(o.refs(kustomizev1.KustomizationKind), func(k handover.Ref) bool {
		return k == ref || remote(o[k]) || !inInventory(o[k], ref)
	})
}

// inventoryEntry is an entry of a Flux inventory.
type inventoryEntry struct {
	handover.Ref
	group string
}

func (e inventoryEntry) is(group string, kinds ...string) bool {
	return e.group == group && slices.Contains(kinds, e.Kind)
}

func (e inventoryEntry) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: e.group, Kind: e.Kind}
}

func (e inventoryEntry) isRelease() bool {
	return e.is(helmv2.GroupVersion.Group, helmv2.HelmReleaseKind) || e.is(kustomizev1.GroupVersion.Group, kustomizev1.KustomizationKind)
}

// inventoryOf reads a release's inventory.
func inventoryOf(release client.Object) (all []inventoryEntry) {
	for _, id := range delivery.InventoryOf(release) {
		if held, ok := readiness.ParseInventoryID(id); ok {
			all = append(all, inventoryEntry{refTo(held.Kind, held.Namespace, held.Name), held.Group})
		}
	}
	return all
}

func inInventory(release client.Object, ref handover.Ref) bool {
	return slices.ContainsFunc(inventoryOf(release), func(e inventoryEntry) bool { return e.Ref == ref })
}
