package why

import (
	"cmp"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

const annotationHook = "helm.sh/hook"

// release is a live HelmRelease or Kustomization.
type release struct {
	client.ObjectKey
	// group starts the labels that Flux puts on what it deploys.
	group string
	// helmName is that of the Helm release, if it is one.
	helmName string
	// attempted is set once Flux has begun on the present spec.
	attempted bool
	// namespaces are where it deploys. They may repeat, and that of a cluster-wide object is empty.
	namespaces []string
}

// releaseOf reads a HelmRelease or Kustomization. For anything else it returns nil.
func releaseOf(obj client.Object) *release {
	r := &release{ObjectKey: client.ObjectKeyFromObject(obj)}
	switch o := obj.(type) {
	case *helmv2.HelmRelease:
		r.group = helmv2.GroupVersion.Group
		r.helmName = o.GetReleaseName()
		r.attempted = o.Status.LastAttemptedGeneration == o.Generation
		r.namespaces = []string{o.GetReleaseNamespace()}
		for _, entry := range cmp.Or(o.Status.Inventory, &helmv2.ResourceInventory{}).Entries {
			held, _ := readiness.ParseInventoryID(entry.ID)
			r.namespaces = append(r.namespaces, held.Namespace)
		}
	case *kustomizev1.Kustomization:
		r.group = kustomizev1.GroupVersion.Group
		r.attempted = slices.ContainsFunc(o.Status.Conditions, func(c metav1.Condition) bool {
			return c.ObservedGeneration == o.Generation
		})
		// It is always set, and overrides that of every object.
		r.namespaces = []string{o.Spec.TargetNamespace}
	default:
		return nil
	}
	return r
}

// made reports whether obj is r's. A hook counts only if it was created since, because Helm leaves those of earlier attempts.
func (r *release) made(obj client.Object, since time.Time) bool {
	if obj.GetDeletionTimestamp() != nil || isHook(obj) && before(obj.GetCreationTimestamp().Time, since) {
		return false
	}
	labels := obj.GetLabels()
	if name, ok := labels[r.group+"/name"]; ok {
		return name == r.Name && labels[r.group+"/namespace"] == r.Namespace
	}
	// Under Helm 3's defaults, Flux does not label hooks.
	return isHook(obj) && r.helmName != "" && obj.GetNamespace() == r.Namespace && labels["app.kubernetes.io/instance"] == r.helmName
}

func isHook(obj client.Object) bool { return obj.GetAnnotations()[annotationHook] != "" }

// before compares a time of Kubernetes, which has whole seconds, with any other.
func before(coarse, other time.Time) bool { return coarse.Before(other.Truncate(time.Second)) }

// controllers names the programs that have to run for a node to get further.
func (s Subject) controllers(one suspect) []string {
	kind := one.ID.Kind()
	switch {
	case one.Pending == engine.Apply && s.Committed:
		return []string{"source-controller", "kustomize-controller"}
	case one.Pending != "":
		return nil
	case one.Stage == engine.StageSource:
		return []string{"source-controller"}
	case kind == helmv2.HelmReleaseKind:
		return []string{"helm-controller"}
	case kind == kustomizev1.KustomizationKind:
		return []string{"kustomize-controller"}
	}
	return nil
}
