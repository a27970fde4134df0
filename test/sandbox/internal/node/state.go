package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	startAfterAnnotation = "sandbox.stackbridge.dev/start-after"
	stateAnnotation      = "sandbox.stackbridge.dev/state"
)

// A state is what all containers of a Pod are doing.
type state struct {
	phase           corev1.PodPhase
	ready           bool
	reason, message string // why they wait; empty if they run or have ended
	restarts        int32
	outOfMemory     bool
	unschedulable   string // why the Pod has no node, and so no containers
	warning         warning
}

// stateOf decides a Pod's state at an age, and how long until that changes by itself, or 0.
func stateOf(pod *corev1.Pod, age time.Duration) (state, time.Duration) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if strings.Contains(container.Image, "broken") {
			s := waiting(pod, "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q", container.Image))
			s.warning = warning{"Failed", fmt.Sprintf("Failed to pull image %[1]q: rpc error: code = NotFound desc = "+
				"failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found",
				container.Image), container.Name}
			return s, 0
		}
	}
	delay, err := time.ParseDuration(cmp.Or(pod.Annotations[startAfterAnnotation], "1s"))
	if err != nil {
		return waiting(pod, "CreateContainerConfigError", fmt.Sprintf("%s: %v", startAfterAnnotation, err)), 0
	}
	if pod.Status.Phase != corev1.PodRunning && age < delay {
		return waiting(pod, "ContainerCreating", ""), delay - age
	}

	switch wish := pod.Annotations[stateAnnotation]; wish {
	case "", "ready":
		if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
			return state{phase: corev1.PodSucceeded}, 0
		}
		return state{phase: corev1.PodRunning, ready: true}, 0
	case "unready":
		return state{phase: corev1.PodRunning, warning: probeFailure(pod)}, 0
	case "crash", "fail", "oom":
		policy := pod.Spec.RestartPolicy
		if policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && wish == "fail" {
			return state{phase: corev1.PodFailed, outOfMemory: wish == "oom"}, 0
		}
		return state{
			phase: corev1.PodRunning, restarts: 3, outOfMemory: wish == "oom",
			reason: "CrashLoopBackOff", message: "back-off 40s restarting failed container",
		}, 0
	default:
		return waiting(pod, "CreateContainerConfigError",
			fmt.Sprintf("%s is %q, not ready, unready, crash, oom or fail", stateAnnotation, wish)), 0
	}
}

func probeFailure(pod *corev1.Pod) warning {
	for _, container := range pod.Spec.Containers {
		if container.ReadinessProbe != nil {
			return warning{"Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503", container.Name}
		}
	}
	return warning{}
}

func waiting(pod *corev1.Pod, reason, message string) state {
	return state{phase: cmp.Or(pod.Status.Phase, corev1.PodPending), reason: reason, message: message}
}

// writeTo sets the Pod's status. Writing the same state again changes nothing.
func (s state) writeTo(pod *corev1.Pod) {
	status := &pod.Status
	status.Phase = s.phase
	// As on a real node, a Pod that was never ready has not been so since before its containers started.
	now := metav1.Now()
	status.StartTime = cmp.Or(status.StartTime, &now)

	status.ContainerStatuses = nil
	if s.unschedulable != "" {
		setCondition(status, corev1.PodScheduled,
			corev1.PodCondition{Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: s.unschedulable})
		return
	}
	var names []string
	for _, container := range pod.Spec.Containers {
		names = append(names, container.Name)
		status.ContainerStatuses = append(status.ContainerStatuses, s.container(container, *status.StartTime))
	}

	ready := corev1.PodCondition{Status: corev1.ConditionTrue}
	if s.phase == corev1.PodSucceeded {
		ready = corev1.PodCondition{Status: corev1.ConditionFalse, Reason: "PodCompleted"}
	} else if !s.ready {
		ready = corev1.PodCondition{Status: corev1.ConditionFalse, Reason: "ContainersNotReady",
			Message: fmt.Sprintf("containers with unready status: %v", names)}
	}
	setCondition(status, corev1.PodScheduled, corev1.PodCondition{Status: corev1.ConditionTrue})
	setCondition(status, corev1.PodInitialized, corev1.PodCondition{Status: corev1.ConditionTrue})
	setCondition(status, corev1.ContainersReady, ready)
	ready.LastTransitionTime = now
	setCondition(status, corev1.PodReady, ready)
}

func (s state) container(spec corev1.Container, start metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Ready: s.ready, RestartCount: s.restarts}
	failed := &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: start, FinishedAt: start}
	if s.outOfMemory {
		failed.ExitCode = 137
		failed.Reason = "OOMKilled"
	}
	switch {
	case s.reason != "":
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: s.reason, Message: s.message}
	case s.phase == corev1.PodSucceeded:
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: start, FinishedAt: start}
	case s.phase == corev1.PodFailed:
		status.State.Terminated = failed
	default:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: start}
	}
	if s.restarts > 0 {
		status.LastTerminationState.Terminated = failed
	}
	status.Started = new(status.State.Running != nil)
	return status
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
