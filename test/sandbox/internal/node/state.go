package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	startAfterAnnotation = "sandbox.stackbridge.dev/start-after"
	stateAnnotation      = "sandbox.stackbridge.dev/state"
	// stateVariable does for a Pod whose annotations cannot be chosen. The annotation wins.
	stateVariable = "SANDBOX_STATE"
)

// A state is what a Pod's containers are doing.
type state struct {
	phase           corev1.PodPhase
	ready           bool
	reason, message string // why all of them wait; empty if they run or have ended
	// stuck says why single containers cannot be created, by their names. The others go as far as they can.
	stuck         map[string]corev1.ContainerStateWaiting
	crashing      bool
	outOfMemory   bool
	unschedulable string // why the Pod has no node, and so no containers
	warnings      []warning
}

// creating is the reason to wait while a Pod lacks its network or its volumes.
const creating = "ContainerCreating"

// stateOf decides a Pod's state at an age, and how long until that changes by itself, or 0.
func stateOf(pod *corev1.Pod, age time.Duration) (state, time.Duration) {
	if s := pull(pod); len(s.stuck) > 0 {
		return s, 0
	}
	delay, err := time.ParseDuration(cmp.Or(pod.Annotations[startAfterAnnotation], "1s"))
	if err != nil {
		return waiting(pod, "CreateContainerConfigError", fmt.Sprintf("%s: %v", startAfterAnnotation, err)), 0
	}
	if pod.Status.Phase != corev1.PodRunning && age < delay {
		return waiting(pod, creating, ""), delay - age
	}

	switch wish := wishOf(pod); wish {
	case "", "ready":
		if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
			return state{phase: corev1.PodSucceeded}, 0
		}
		return state{phase: corev1.PodRunning, ready: true}, 0
	case "unready":
		return state{phase: corev1.PodRunning, warnings: probeFailures(pod)}, 0
	case "crash", "fail", "oom":
		policy := pod.Spec.RestartPolicy
		if policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && wish == "fail" {
			return state{phase: corev1.PodFailed, outOfMemory: wish == "oom"}, 0
		}
		return state{phase: corev1.PodRunning, crashing: true, outOfMemory: wish == "oom", warnings: backOffs(pod)}, 0
	default:
		return waiting(pod, "CreateContainerConfigError",
			fmt.Sprintf("%s is %q, not ready, unready, crash, oom or fail", stateAnnotation, wish)), 0
	}
}

func wishOf(pod *corev1.Pod) string {
	wish := pod.Annotations[stateAnnotation]
	for _, container := range pod.Spec.Containers {
		if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == stateVariable }); i >= 0 {
			wish = cmp.Or(wish, container.Env[i].Value)
		}
	}
	return wish
}

// pull returns a state in which the containers with broken images are stuck.
func pull(pod *corev1.Pod) state {
	s := waiting(pod, "", "")
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if !strings.Contains(container.Image, "broken") {
			continue
		}
		cause := fmt.Sprintf("rpc error: code = NotFound desc = "+
			"failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", container.Image)
		s.stick(pod, container.Name, corev1.ContainerStateWaiting{
			Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", container.Image, cause),
		}, fmt.Sprintf("Failed to pull image %q: %s", container.Image, cause), "Error: ErrImagePull", "Error: ImagePullBackOff")
	}
	return s
}

// stick makes a container wait, with a warning for each failure. The first cause that a container meets is the one that stays.
func (s *state) stick(pod *corev1.Pod, container string, why corev1.ContainerStateWaiting, failures ...string) {
	if _, stuck := s.stuck[container]; stuck {
		return
	}
	if s.stuck == nil {
		s.stuck = map[string]corev1.ContainerStateWaiting{}
	}
	s.stuck[container] = why
	for _, failure := range failures {
		s.warnings = append(s.warnings, warning{"Failed", failure, fieldPath(pod, container)})
	}
}

func probeFailures(pod *corev1.Pod) (all []warning) {
	for _, container := range pod.Spec.Containers {
		if container.ReadinessProbe != nil {
			const message = "Readiness probe failed: HTTP probe failed with statuscode: 503"
			all = append(all, warning{"Unhealthy", message, fieldPath(pod, container.Name)})
		}
	}
	return all
}

func backOffs(pod *corev1.Pod) (all []warning) {
	for _, container := range pod.Spec.Containers {
		message := fmt.Sprintf("Back-off restarting failed container %s in pod %s", container.Name, kubeletName(pod))
		all = append(all, warning{"BackOff", message, fieldPath(pod, container.Name)})
	}
	return all
}

// kubeletName is what the kubelet calls a Pod in its messages.
func kubeletName(pod *corev1.Pod) string {
	return fmt.Sprintf("%s_%s(%s)", pod.Name, pod.Namespace, pod.UID)
}

func waiting(pod *corev1.Pod, reason, message string) state {
	return state{phase: cmp.Or(pod.Status.Phase, corev1.PodPending), reason: reason, message: message}
}
