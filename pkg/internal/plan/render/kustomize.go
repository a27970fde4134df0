package render

import (
	"cmp"
	"slices"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

const (
	annotationPrune = "kustomize.toolkit.fluxcd.io/prune"

	// retryInterval gives a failing Kustomization a second attempt within the grace period.
	retryInterval = 15 * time.Second
)

// An overlay's Namespace is renamed to the target namespace, which would then
// be pruned with the component. It is dropped, or at least kept from pruning.
const (
	dropNamespace = "$patch: delete\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: any\n"
	keepNamespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: any\n  annotations:\n    " + annotationPrune + ": disabled\n"
)

func (b *builder) kustomize(c model.Component) {
	b.run(b.kustomization(c, Shorten(c.Name), c.Kustomize.Kustomization, b.sources(c)))
}

func (b *builder) kustomization(c model.Component, name string, spec kustomizev1.KustomizationSpec, source source) (object, engine.Node) {
	spec.SourceRef = kustomizev1.CrossNamespaceSourceReference{Kind: source.kind, Name: source.name}
	spec.ServiceAccountName = Account
	spec.TargetNamespace = cmp.Or(c.TargetNamespace, b.env.Namespace.Name)
	spec.Timeout = duration(cmp.Or(c.Timeout, attemptTimeout))
	spec.RetryInterval = cmp.Or(spec.RetryInterval, duration(retryInterval))
	spec.DeletionPolicy = kustomizev1.DeletionPolicyWaitForTermination
	spec.Interval.Duration = cmp.Or(spec.Interval.Duration, interval)

	// The group is a pattern, and an empty one would match other APIs' kinds of this name.
	patch := kustomize.Patch{Patch: dropNamespace, Target: &kustomize.Selector{Group: "^$", Version: "v1", Kind: "Namespace"}}
	if b.env.Access == v1alpha1.AccessCluster {
		patch.Patch = keepNamespace
	}
	spec.Patches = append(slices.Clone(spec.Patches), patch)

	node := b.release(c, source.id, kustomizev1.KustomizationKind)
	for _, from := range edit(spec.PostBuild).SubstituteFrom {
		node.ValuesFrom = append(node.ValuesFrom, b.inventoryID(from.Kind, from.Name))
	}
	return b.object(kustomizev1.GroupVersion, kustomizev1.KustomizationKind, name, spec), node
}
