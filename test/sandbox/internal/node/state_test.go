package node

import (
	"cmp"
	"fmt"
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestState(t *testing.T) {
	for _, c := range []struct {
		name, image, state, startAfter string
		policy                         corev1.RestartPolicy
		phase                          corev1.PodPhase
		want                           string // phase, ready, reason and wait, at an age of 2 s
	}{
		{name: "ordinary", want: "Running true  0s"},
		{name: "slow", startAfter: "5s", want: "Pending false ContainerCreating 3s"},
		{name: "slow but started", startAfter: "5s", phase: corev1.PodRunning, want: "Running true  0s"},
		{name: "broken image", image: "web:broken", want: "Pending false ImagePullBackOff 0s"},
		{name: "unready", state: "unready", want: "Running false  0s"},
		{name: "crashing later", state: "crash", phase: corev1.PodRunning, want: "Running false CrashLoopBackOff 0s"},
		{name: "out of memory", state: "oom", want: "Running false CrashLoopBackOff 0s"},
		{name: "job", policy: corev1.RestartPolicyNever, want: "Succeeded false  0s"},
		{name: "failing job", state: "fail", policy: corev1.RestartPolicyOnFailure, want: "Failed false  0s"},
		{name: "unknown state", state: "carsh", want: "Pending false CreateContainerConfigError 0s"},
		{name: "bad delay", startAfter: "soon", want: "Pending false CreateContainerConfigError 0s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			pod := &corev1.Pod{
				Spec: corev1.PodSpec{
					RestartPolicy: cmp.Or(c.policy, corev1.RestartPolicyAlways),
					Containers:    []corev1.Container{{Image: c.image}},
				},
				Status: corev1.PodStatus{Phase: c.phase},
			}
			pod.Annotations = map[string]string{stateAnnotation: c.state, startAfterAnnotation: c.startAfter}
			s, wait := stateOf(pod, 2*time.Second)
			s.writeTo(pod)
			container := pod.Status.ContainerStatuses[0]
			reason := cmp.Or(container.State.Waiting, &corev1.ContainerStateWaiting{}).Reason
			if got := fmt.Sprintf("%s %t %s %s", pod.Status.Phase, container.Ready, reason, wait); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}

			once := pod.DeepCopy()
			s.writeTo(pod)
			if !reflect.DeepEqual(pod, once) {
				t.Error("writing the state again changed the Pod, so the node would never rest")
			}
		})
	}
}
