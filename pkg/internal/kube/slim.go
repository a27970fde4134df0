package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
			spec.VolumeClaimTemplates = append(spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}})
		}
		return &appsv1.StatefulSet{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *appsv1.DaemonSet:
		spec := appsv1.DaemonSetSpec{UpdateStrategy: o.Spec.UpdateStrategy, Template: slimPod(o.Spec.Template)}
		return &appsv1.DaemonSet{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *batchv1.Job:
		return &batchv1.Job{ObjectMeta: slimMeta(o, o.ObjectMeta), Spec: slimJob(o.Spec), Status: batchv1.JobStatus{Conditions: o.Status.Conditions}}, nil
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
