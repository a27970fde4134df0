package node

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// writeTo sets the Pod's status. Writing the same state again changes nothing.
func (s state) writeTo(pod *corev1.Pod) {
	status := &pod.Status
	status.Phase = s.phase
	status.InitContainerStatuses = nil
	status.ContainerStatuses = nil
	if s.unschedulable != "" {
		status.StartTime = nil
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type != corev1.PodScheduled })
		setCondition(status, corev1.PodScheduled, unmet(corev1.PodReasonUnschedulable, s.unschedulable))
		return
	}
	// As on a real node, a Pod that was never ready has not been so since before its containers started.
	now := metav1.Now()
	status.StartTime = cmp.Or(status.StartTime, &now)

	var incomplete, unready []string
	for _, container := range pod.Spec.InitContainers {
		state := s.initState(container, *status.StartTime)
		if len(incomplete) > 0 || s.reason == creating {
			state = initializing()
		}
		if state.Waiting != nil {
			incomplete = append(incomplete, container.Name)
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, Ready: state.Waiting == nil, Started: new(state.Running != nil),
		})
	}
	for _, container := range pod.Spec.Containers {
		shown := s.container(pod, container)
		if len(incomplete) > 0 {
			shown = corev1.ContainerStatus{Name: container.Name, Image: container.Image, State: initializing(), Started: new(false)}
		}
		if !shown.Ready {
			unready = append(unready, container.Name)
		}
		status.ContainerStatuses = append(status.ContainerStatuses, shown)
	}
	s.writeConditions(status, incomplete, unready, now)
}

func (s state) writeConditions(status *corev1.PodStatus, incomplete, unready []string, now metav1.Time) {
	met := corev1.PodCondition{Status: corev1.ConditionTrue}
	networked, initialized, ready := met, met, met
	if s.reason == creating || s.ended() {
		networked = unmet("", "")
	}
	if len(incomplete) > 0 {
		initialized = unmet("ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %v", incomplete))
	}
	switch {
	case s.phase == corev1.PodSucceeded:
		ready = unmet("PodCompleted", "")
		initialized.Reason = "PodCompleted"
	case s.phase == corev1.PodFailed:
		ready = unmet("PodFailed", "")
	case len(unready) > 0:
		ready = unmet("ContainersNotReady", fmt.Sprintf("containers with unready status: %v", unready))
	}
	setCondition(status, corev1.PodScheduled, met)
	setCondition(status, corev1.PodReadyToStartContainers, networked)
	setCondition(status, corev1.PodInitialized, initialized)
	setCondition(status, corev1.ContainersReady, ready)
	ready.LastTransitionTime = now
	setCondition(status, corev1.PodReady, ready)
}

func (s state) ended() bool { return s.phase == corev1.PodSucceeded || s.phase == corev1.PodFailed }

func initializing() corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}
}

func completed(start metav1.Time) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: start, FinishedAt: start}}
}

// initState is that of an init container whose turn has come.
func (s state) initState(spec corev1.Container, start metav1.Time) corev1.ContainerState {
	if why, stuck := s.stuck[spec.Name]; stuck {
		return corev1.ContainerState{Waiting: &why}
	}
	if sidecar := spec.RestartPolicy != nil; sidecar && !s.ended() {
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: start}}
	}
	return completed(start)
}

func (s state) container(pod *corev1.Pod, spec corev1.Container) corev1.ContainerStatus {
	start := *pod.Status.StartTime
	status := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image}
	failed := &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: start, FinishedAt: start}
	if s.outOfMemory {
		failed.ExitCode = 137
		failed.Reason = "OOMKilled"
	}
	switch why, stuck := s.stuck[spec.Name]; {
	case stuck:
		status.State.Waiting = &why
	case s.reason != "":
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: s.reason, Message: s.message}
	case s.crashing:
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: fmt.Sprintf("back-off 40s restarting failed container=%s pod=%s", spec.Name, kubeletName(pod)),
		}
		status.RestartCount = 3
		status.LastTerminationState.Terminated = failed
	case s.phase == corev1.PodSucceeded:
		status.State = completed(start)
	case s.phase == corev1.PodFailed:
		status.State.Terminated = failed
	default:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: start}
		status.Ready = s.ready || len(s.stuck) > 0
	}
	status.Started = new(status.State.Running != nil)
	return status
}

func unmet(reason, message string) corev1.PodCondition {
	return corev1.PodCondition{Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, condition corev1.PodCondition) {
	condition.Type = kind
	condition.LastTransitionTime = cmp.Or(condition.LastTransitionTime, metav1.Now())
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if old := status.Conditions[i]; old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = condition
}
