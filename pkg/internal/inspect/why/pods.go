package why

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

const (
	// moment is how long something that is mostly over at once must last to be worth naming.
	moment = 4 * time.Second
	// recently is how long a Pod that has been replaced still tells of its successors.
	recently = 5 * time.Minute
)

// lacksVolume matches the scheduler's words for it.
var lacksVolume = regexp.MustCompile(`(?i)persistentvolumeclaim|persistent volumes to bind|VolumeBinding`)

// pods follows those of a workload.
func (t tracer) pods(pods []*corev1.Pod) finding {
	var candidates []finding
	var replaced []*corev1.Pod
	for _, pod := range pods {
		switch {
		case pod.Status.Phase == corev1.PodFailed && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
			replaced = append(replaced, pod)
		case !isReady(pod) && pod.Status.Phase != corev1.PodSucceeded:
			candidates = append(candidates, t.pod(pod))
		}
	}
	// An evicted Pod lingers. It tells of the others only if that has just happened again.
	again := len(replaced) > 1 && replaced[0].Status.Reason == replaced[1].Status.Reason
	if again && t.now.Sub(replaced[0].CreationTimestamp.Time) < recently {
		f := t.pod(replaced[0])
		f.pod = ""
		candidates = append(candidates, f)
	}
	return best(candidates...)
}

func (t tracer) pod(pod *corev1.Pod) finding {
	name, told := "Pod/"+pod.Name, phrase.Clause(pod.Status.Reason, pod.Status.Message)
	candidates := []finding{t.unscheduled(pod)}
	if f := recognize(told, podErrors); f.reason != "" {
		candidates = append(candidates, f.from(name, told))
	}
	for _, c := range t.containers(pod) {
		candidates = append(candidates, c.trace())
	}
	f := best(append(candidates, t.gated(pod))...)
	if f.reason == "" {
		state := cmp.Or(told, "is "+string(pod.Status.Phase)+", and not ready")
		if len(f.evidence) > 0 {
			state = f.evidence[0].Message
		} else if isReady(pod) {
			state = "is Running"
		}
		f = finding{next: "run: kubectl -n $namespace describe pod $pod", container: f.container}.
			fromEvent(t.event(pod, time.Time{}, isWarning)).from(name, state)
	}
	f.pod = pod.Name
	return f.fill("$pod", pod.Name, "$namespace", pod.Namespace)
}

// unscheduled is empty for a Pod that has a node.
func (t tracer) unscheduled(pod *corev1.Pod) finding {
	scheduled := readiness.PodCondition(pod, corev1.PodScheduled)
	if scheduled.Status == corev1.ConditionTrue || pod.Spec.NodeName != "" {
		return finding{}
	}
	var f finding
	for _, claim := range all(t.facts, func(claim *corev1.PersistentVolumeClaim) bool { return mounts(pod, claim) }) {
		// Without either sign, the claim may only be waiting for the Pod to get a node.
		if lacksVolume.MatchString(scheduled.Message) || t.event(claim, time.Time{}, isWarning) != nil {
			f = best(f, t.claim(claim))
		}
	}
	scheduler := cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
	switch {
	case f.reason != "":
	case scheduled.Status == corev1.ConditionFalse:
		f = recognize(scheduled.Message, schedulingErrors)
	case scheduler != corev1.DefaultSchedulerName && t.now.Sub(pod.CreationTimestamp.Time) >= moment:
		f = finding{
			reason: v1alpha1.ReasonUnschedulable, summary: "scheduler " + scheduler + " has not taken a Pod up",
			next: "correct schedulerName, or have an administrator run that scheduler",
		}
	}
	if f.reason == "" && scheduled.Reason == corev1.PodReasonUnschedulable {
		f = finding{
			reason: v1alpha1.ReasonUnschedulable, summary: "no node can take a Pod",
			next: "lower its requests, correct its node selector, affinity or tolerations, or add nodes",
		}
	}
	return f.from("Pod/"+pod.Name, cmp.Or(scheduled.Message, "has no node yet"))
}

// gated is empty unless only a readiness gate keeps the Pod from being ready.
func (t tracer) gated(pod *corev1.Pod) finding {
	i := slices.IndexFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return readiness.PodCondition(pod, gate.ConditionType).Status != corev1.ConditionTrue
	})
	ready := readiness.PodCondition(pod, corev1.ContainersReady)
	if i < 0 || ready.Status != corev1.ConditionTrue || t.now.Sub(ready.LastTransitionTime.Time) < moment {
		return finding{}
	}
	return finding{
		reason: v1alpha1.ReasonNotReady, certainty: mayPass,
		summary: "a Pod waits for its readiness gate " + string(pod.Spec.ReadinessGates[i].ConditionType),
		next:    "see why the controller that sets that condition does not, or take the gate out of readinessGates",
	}.from("Pod/"+pod.Name, readiness.PodCondition(pod, corev1.PodReady).Message)
}

func isReady(pod *corev1.Pod) bool {
	return readiness.PodCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}
