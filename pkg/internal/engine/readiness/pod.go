package readiness

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// starting holds the reasons for which a container waits on its ordinary way up.
var starting = []string{"", "ContainerCreating", "PodInitializing"}

// Pod says whether a workload's Pod lacks readiness, and if so whether it fails, rather than starts.
// One that is being deleted, or was evicted, does neither.
func Pod(pod *corev1.Pod) (unready, fails bool) {
	ready := PodCondition(pod, corev1.PodReady)
	ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	if ready.Status == corev1.ConditionTrue || ended || pod.DeletionTimestamp != nil {
		return false, false
	}
	broken := func(c corev1.ContainerStatus) bool {
		waiting, last := c.State.Waiting, c.State.Terminated
		return waiting != nil && !slices.Contains(starting, waiting.Reason) || last != nil && last.ExitCode != 0
	}
	relapsed := func(c corev1.ContainerStatus) bool {
		// A Pod that was never ready has been so since before its containers started.
		return !c.Ready && c.RestartCount > 0 || c.State.Running != nil && ready.LastTransitionTime.After(c.State.Running.StartedAt.Time)
	}
	containers := pod.Status.ContainerStatuses
	all := slices.Concat(pod.Status.InitContainerStatuses, containers)
	return true, slices.ContainsFunc(all, broken) || slices.ContainsFunc(containers, relapsed)
}

// PodCondition is zero if the Pod has none of that type.
func PodCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}
