package reload

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Workload is a component's Deployment, StatefulSet or DaemonSet.
type Workload struct {
	// ID is KIND/NAME.
	ID string
	// Release is the Flux object that it belongs to, and Suspended is set if a person has paused that.
	Release   engine.ID
	Suspended bool

	// Secrets names those that its containers read, and Stamp is the value of [Annotation].
	Secrets []string
	Stamp   string
	Pods    []Pod
	// RequestStamp is the value of [RequestAnnotation].
	RequestStamp string
	// RolledOut is set once Kubernetes has done all that it will do for the present template.
	RolledOut bool
}

// WorkloadOf describes obj, whose Pods are among the given ones. It leaves out the release.
func WorkloadOf(obj metav1.Object, pods []corev1.Pod) Workload {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return Workload{ID: "Deployment/" + o.Name, RolledOut: deploymentDone(o)}.withPods(o.Spec.Template, o.Spec.Selector, pods)
	case *appsv1.StatefulSet:
		return Workload{ID: "StatefulSet/" + o.Name, RolledOut: statefulSetDone(o)}.withPods(o.Spec.Template, o.Spec.Selector, pods)
	case *appsv1.DaemonSet:
		return Workload{ID: "DaemonSet/" + o.Name, RolledOut: daemonSetDone(o)}.withPods(o.Spec.Template, o.Spec.Selector, pods)
	}
	return Workload{}
}

func (w Workload) withPods(template corev1.PodTemplateSpec, selector *metav1.LabelSelector, pods []corev1.Pod) Workload {
	w.Secrets = slices.Sorted(maps.Keys(SecretsOf(template.Spec)))
	w.Stamp = template.Annotations[Annotation]
	w.RequestStamp = template.Annotations[RequestAnnotation]
	selected, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		selected = labels.Everything()
	}
	w.Pods = PodsOf(pods, selected)
	return w
}

// PodsOf returns the selected Pods, without those that have ended or are on their way out.
func PodsOf(pods []corev1.Pod, selected labels.Selector) (running []Pod) {
	for _, pod := range pods {
		over := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if !over && selected.Matches(labels.Set(pod.Labels)) {
			running = append(running, Pod{UID: string(pod.UID), CreatedAt: pod.CreationTimestamp.UTC()})
		}
	}
	return running
}

func deploymentDone(d *appsv1.Deployment) bool {
	s, wanted := d.Status, ptr.Deref(d.Spec.Replicas, 1)
	return d.Spec.Paused ||
		s.ObservedGeneration >= d.Generation && s.UpdatedReplicas >= max(wanted, s.Replicas) && s.AvailableReplicas >= wanted
}

func statefulSetDone(set *appsv1.StatefulSet) bool {
	s, wanted, strategy := set.Status, ptr.Deref(set.Spec.Replicas, 1), set.Spec.UpdateStrategy
	var spared int32
	if strategy.RollingUpdate != nil {
		spared = ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	return strategy.Type == appsv1.OnDeleteStatefulSetStrategyType ||
		s.ObservedGeneration >= set.Generation && s.UpdatedReplicas >= wanted-spared && s.AvailableReplicas >= wanted
}

func daemonSetDone(set *appsv1.DaemonSet) bool {
	s := set.Status
	return set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType ||
		s.ObservedGeneration >= set.Generation && min(s.UpdatedNumberScheduled, s.NumberAvailable) >= s.DesiredNumberScheduled
}

// SecretsOf says of each Secret that a Pod's containers read whether they need it to start.
// It leaves out imagePullSecrets, which the kubelet reads anew for each pull.
func SecretsOf(pod corev1.PodSpec) map[string]bool {
	required := map[string]bool{}
	add := func(name string, optional *bool) { required[name] = required[name] || !ptr.Deref(optional, false) }
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		inVariables(c, add)
	}
	for _, v := range pod.Volumes {
		if v.Secret != nil {
			add(v.Secret.SecretName, v.Secret.Optional)
		}
		for _, source := range ptr.Deref(v.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				add(source.Secret.Name, source.Secret.Optional)
			}
		}
	}
	return required
}

func inVariables(c corev1.Container, add func(name string, optional *bool)) {
	for _, from := range c.EnvFrom {
		if from.SecretRef != nil {
			add(from.SecretRef.Name, from.SecretRef.Optional)
		}
	}
	for _, variable := range c.Env {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			add(from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
		}
	}
}
