package tree

import (
	"cmp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// Release is a live HelmRelease or Kustomization.
type Release struct {
	client.Object
	ID engine.ID
	// Listed names its contents. Flux reports those of a chart only when an attempt has ended, so Helm's record adds to them.
	Listed []v1alpha1.Object
}

// Attempted reports whether Flux has begun to apply the present spec.
func (r *Release) Attempted() bool {
	if hr, ok := r.Object.(*helmv2.HelmRelease); ok {
		return hr.Status.LastAttemptedGeneration == hr.Generation
	}
	return r.PickedUp()
}

// PickedUp reports whether Flux has said anything of the present spec.
func (r *Release) PickedUp() bool {
	obj, ok := r.Object.(fluxmeta.ObjectWithConditions)
	present := func(c metav1.Condition) bool { return c.ObservedGeneration == r.GetGeneration() }
	return ok && slices.ContainsFunc(obj.GetConditions(), present)
}

// Waiting reports whether Flux has got past building and applying in its present attempt, or Helm is at work.
func (r *Release) Waiting() bool {
	running := func(conditions []metav1.Condition, kind string) bool {
		c := apimeta.FindStatusCondition(conditions, kind)
		return c != nil && c.Status == metav1.ConditionUnknown && c.ObservedGeneration == r.GetGeneration()
	}
	switch o := r.Object.(type) {
	case *helmv2.HelmRelease:
		return r.Attempted() && running(o.Status.Conditions, fluxmeta.ReadyCondition)
	case *kustomizev1.Kustomization:
		return running(o.Status.Conditions, fluxmeta.HealthyCondition)
	}
	return false
}

// TargetNamespace is where its objects go, unless they name another.
func (r *Release) TargetNamespace() string {
	switch o := r.Object.(type) {
	case *helmv2.HelmRelease:
		return o.GetReleaseNamespace()
	case *kustomizev1.Kustomization:
		return cmp.Or(o.Spec.TargetNamespace, o.Namespace)
	}
	return r.GetNamespace()
}

// HookEvents gives those on which Helm runs an object, such as pre-upgrade. It is empty if that is no hook.
func HookEvents(obj client.Object) string { return obj.GetAnnotations()["helm.sh/hook"] }

func (r *Release) lists(o v1alpha1.Object) bool { return slices.Contains(r.Listed, o) }

// made goes by labels, which cover what is not listed yet.
func (r *Release) made(obj client.Object) bool {
	if contents.AppliedBy(obj, r.GetNamespace(), r.ID) {
		return true
	}
	// Under Helm 3's defaults, Flux does not label hooks.
	hr, isChart := r.Object.(*helmv2.HelmRelease)
	labels := obj.GetLabels()
	return isChart && HookEvents(obj) != "" && labels[helmv2.GroupVersion.Group+"/name"] == "" &&
		obj.GetNamespace() == hr.GetNamespace() && labels["app.kubernetes.io/instance"] == hr.GetReleaseName()
}

// recorded names the objects of a record of Helm's, and the hooks that it has run.
func recorded(record *helmstore.Release) (objects []v1alpha1.Object) {
	hooks := record.HooksIn(helmstore.HookRunning, helmstore.HookFailed, helmstore.HookSucceeded)
	for _, o := range slices.Concat(record.Objects(), hooks) {
		objects = append(objects,
			v1alpha1.Object{Group: o.GroupVersionKind().Group, Kind: o.Kind, Namespace: o.Metadata.Namespace, Name: o.Metadata.Name})
	}
	return objects
}
