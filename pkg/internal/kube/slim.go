package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/stackbridge/stackbridge/pkg/internal/contents"
)

// slim keeps of workloads and claims, which are watched everywhere, only what health and contents need.
func slim(item any) (any, error) {
	switch o := item.(type) {
	case *appsv1.Deployment:
		spec := appsv1.DeploymentSpec{Replicas: o.Spec.Replicas, Template: slimPod(o.Spec.Template)}
		return &appsv1.Deployment{ObjectMeta: slimMeta(o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *appsv1.StatefulSet:
		spec := appsv1.StatefulSetSpec{Replicas: o.Spec.Replicas, Template: slimPod(o.Spec.Template)}
		for _, claim := range o.Spec.VolumeClaimTemplates {
			spec.VolumeClaimTemplates = append(spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}})
		}
		return &appsv1.StatefulSet{ObjectMeta: slimMeta(o.ObjectMeta), Spec: spec, Status: o.Status}, nil
	case *appsv1.DaemonSet:
		return &appsv1.DaemonSet{ObjectMeta: slimMeta(o.ObjectMeta), Spec: appsv1.DaemonSetSpec{Template: slimPod(o.Spec.Template)}, Status: o.Status}, nil
	case *batchv1.Job:
		return &batchv1.Job{ObjectMeta: slimMeta(o.ObjectMeta), Spec: batchv1.JobSpec{Template: slimPod(o.Spec.Template)}}, nil
	case *batchv1.CronJob:
		job := batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: slimPod(o.Spec.JobTemplate.Spec.Template)}}
		return &batchv1.CronJob{ObjectMeta: slimMeta(o.ObjectMeta), Spec: batchv1.CronJobSpec{JobTemplate: job}}, nil
	case *corev1.PersistentVolumeClaim:
		return &corev1.PersistentVolumeClaim{ObjectMeta: slimMeta(o.ObjectMeta)}, nil
	}
	return cache.TransformStripManagedFields()(item)
}

func slimMeta(m metav1.ObjectMeta) metav1.ObjectMeta {
	m.Annotations, m.ManagedFields = contents.Annotations(m.Annotations), nil
	return m
}

func slimPod(template corev1.PodTemplateSpec) (slim corev1.PodTemplateSpec) {
	images := func(containers []corev1.Container) (kept []corev1.Container) {
		for _, c := range containers {
			kept = append(kept, corev1.Container{Image: c.Image})
		}
		return kept
	}
	slim.Spec.InitContainers, slim.Spec.Containers = images(template.Spec.InitContainers), images(template.Spec.Containers)
	for _, volume := range template.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			slim.Spec.Volumes = append(slim.Spec.Volumes, volume)
		}
	}
	return slim
}
