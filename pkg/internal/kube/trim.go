package kube

import (
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

// trim keeps of a mirrored object what says whose it is, and whether it is ready or kept.
func trim(item any) (any, error) {
	switch o := item.(type) {
	case *metav1.PartialObjectMetadata:
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Namespace: o.Namespace, Name: o.Name, UID: o.UID, ResourceVersion: o.ResourceVersion,
			DeletionTimestamp: o.DeletionTimestamp, Labels: trimLabels(o), Annotations: trimAnnotations(o),
		}}, nil
	case *unstructured.Unstructured:
		return trimResource(o), nil
	}
	return item, nil
}

func trimResource(o *unstructured.Unstructured) *unstructured.Unstructured {
	kept := &unstructured.Unstructured{}
	kept.SetGroupVersionKind(o.GroupVersionKind())
	kept.SetLabels(trimLabels(o))
	kept.SetAnnotations(trimAnnotations(o))
	for _, path := range []string{
		"metadata.namespace", "metadata.name", "metadata.uid", "metadata.resourceVersion", "metadata.generation",
		"metadata.deletionTimestamp", "spec.suspend", "status.phase", "status.observedGeneration",
	} {
		if value, found, _ := unstructured.NestedFieldNoCopy(o.Object, strings.Split(path, ".")...); found {
			_ = unstructured.SetNestedField(kept.Object, value, strings.Split(path, ".")...) // Only maps are in its way.
		}
	}
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, c := range conditions {
		if fields, _ := c.(map[string]any); fields["type"] == meta.ReadyCondition {
			_ = unstructured.SetNestedSlice(kept.Object, []any{c}, "status", "conditions")
		}
	}
	return kept
}

// trimLabels leaves the namespace of the release that has applied an object only if that is another than the object's.
func trimLabels(obj metav1.Object) map[string]string {
	return contents.Only(obj.GetLabels(), func(key, value string) bool {
		return strings.HasSuffix(key, ".toolkit.fluxcd.io/namespace") && value != obj.GetNamespace() || contents.SaysKeep(key)
	})
}

func trimAnnotations(obj metav1.Object) map[string]string {
	return contents.Only(obj.GetAnnotations(), func(key, _ string) bool { return contents.SaysKeep(key) })
}

// differ reports whether two copies of an object would be judged differently.
func differ(before, after metav1.Object) bool {
	return readiness.Object(before) != readiness.Object(after) || !before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp())
}
