package kube

import (
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// slim keeps of workloads and claims, which are watched everywhere, only what health and contents need.
func slim(item any) (any, error) {
	switch o := item.(type) {
	case *appsv1.Deployment:
		spec := appsv1.DeploymentSpec{Replicas: o.Spec.Replicas, Paused: o.Spec.Paused, Template: slimPod(o.Spec.Template)}
		return &appsv1.Deployment{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *appsv1.StatefulSet:
		spec := appsv1.StatefulSetSpec{Replicas: o.Spec.Replicas, UpdateStrategy: o.Spec.UpdateStrategy, Template: slimPod(o.Spec.Template)}
		for _, claim := range o.Spec.VolumeClaimTemplates {
			named := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}}
			spec.VolumeClaimTemplates = append(spec.VolumeClaimTemplates, named)
		}
		return &appsv1.StatefulSet{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *appsv1.DaemonSet:
		spec := appsv1.DaemonSetSpec{UpdateStrategy: o.Spec.UpdateStrategy, Template: slimPod(o.Spec.Template)}
		return &appsv1.DaemonSet{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *batchv1.Job:
		status := batchv1.JobStatus{Conditions: o.Status.Conditions}
		return &batchv1.Job{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: slimJob(o.Spec), Status: status}, nil
	case *batchv1.CronJob:
		spec := batchv1.CronJobSpec{Suspend: o.Spec.Suspend, JobTemplate: batchv1.JobTemplateSpec{Spec: slimJob(o.Spec.JobTemplate.Spec)}}
		return &batchv1.CronJob{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *corev1.PersistentVolumeClaim:
		return &corev1.PersistentVolumeClaim{ObjectMeta: slimMeta(o, o.ObjectMeta)}, nil
	}
	return cache.TransformStripManagedFields()(item)
}

func slimMeta(obj metav1.Object, m metav1.ObjectMeta) metav1.ObjectMeta {
	m.Annotations = contents.Annotations(m.Annotations)
	if !readiness.MayBeEdited(obj) {
		m.ManagedFields = nil
	}
	return m
}

func slimJob(spec batchv1.JobSpec) batchv1.JobSpec {
	return batchv1.JobSpec{Suspend: spec.Suspend, TTLSecondsAfterFinished: spec.TTLSecondsAfterFinished, Template: slimPod(spec.Template)}
}

func slimPod(template corev1.PodTemplateSpec) (slim corev1.PodTemplateSpec) {
	images := func(containers []corev1.Container) (kept []corev1.Container) {
		for _, c := range containers {
			kept = append(kept, corev1.Container{Name: c.Name, Image: c.Image})
		}
		return kept
	}
	slim.Spec = corev1.PodSpec{InitContainers: images(template.Spec.InitContainers), Containers: images(template.Spec.Containers)}
	for _, volume := range template.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			slim.Spec.Volumes = append(slim.Spec.Volumes, volume)
		}
	}
	return slim
}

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
