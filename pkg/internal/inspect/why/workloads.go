package why

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func (t tracer) deployment(d *appsv1.Deployment) finding {
	const revision = "deployment.kubernetes.io/revision"
	return unready("Deployment", d, d.Status.ObservedGeneration, func() finding {
		var candidates []finding
		for _, set := range owned[*appsv1.ReplicaSet](t.facts, d) {
			if set.Annotations[revision] == d.Annotations[revision] {
				candidates = append(candidates, t.replicaSet(set))
			} else if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
				candidates = append(candidates, t.lingering(set))
			}
		}
		return best(candidates...)
	})
}

func (t tracer) replicaSet(set *appsv1.ReplicaSet) finding {
	pods := t.pods(owned[*corev1.Pod](t.facts, set))
	for _, c := range set.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
			// The condition keeps the first error, and outlasts the events.
			refused := t.uncreated(set, time.Time{})
			if len(refused.evidence) == 0 {
				return best(pods, recognize(c.Message, refusals).from("ReplicaSet/"+set.Name, c.Message))
			}
			return best(pods, refused.from("ReplicaSet/"+set.Name, "cannot create a Pod"))
		}
	}
	return pods
}

func (t tracer) statefulSet(set *appsv1.StatefulSet) finding {
	return unready("StatefulSet", set, set.Status.ObservedGeneration, func() finding {
		var current []*corev1.Pod
		var outdated, refused finding
		for _, pod := range owned[*corev1.Pod](t.facts, set) {
			if pod.Labels[appsv1.ControllerRevisionHashLabelKey] == set.Status.UpdateRevision {
				current = append(current, pod)
			} else if !isReady(pod) {
				outdated = finding{
					reason: v1alpha1.ReasonOutdatedPod, summary: "a StatefulSet does not replace a Pod that is not ready",
					next: fmt.Sprintf("run: kubectl -n %s delete pod %s", pod.Namespace, pod.Name),
				}.from("Pod/"+pod.Name, "is not ready, and has an earlier spec")
			}
		}
		if set.Status.Replicas < ptr.Deref(set.Spec.Replicas, 1) {
			refused = t.uncreated(set, t.StartedAt)
		}
		return best(t.pods(current), refused, outdated, t.lingering(set))
	})
}

func (t tracer) daemonSet(set *appsv1.DaemonSet) finding {
	return unready("DaemonSet", set, set.Status.ObservedGeneration, func() finding {
		current := slices.DeleteFunc(owned[*corev1.Pod](t.facts, set), func(pod *corev1.Pod) bool {
			return pod.Labels["pod-template-generation"] != set.Annotations[appsv1.DeprecatedTemplateGeneration]
		})
		var refused finding
		if set.Status.CurrentNumberScheduled < set.Status.DesiredNumberScheduled {
			refused = t.uncreated(set, t.StartedAt)
		}
		return best(t.pods(current), refused)
	})
}

// unready calls trace for a workload that lacks ready Pods, once its controller has seen its spec.
func unready(kind string, workload client.Object, observed int64, trace func() finding) finding {
	name := kind + "/" + workload.GetName()
	state := readiness.Object(workload)
	if state.NotRunningCause == readiness.Paused {
		return known(readiness.Paused.Of(engine.ID(name))).fill("$namespace", workload.GetNamespace()).from(name, state.NotRunning.Message)
	}
	fault := cmp.Or(state.Fault, state.Unavailable)
	// Old Pods that keep it healthy must not hide that no new one can be made.
	if d, ok := workload.(*appsv1.Deployment); ok && fault == "" && d.Status.UpdatedReplicas < ptr.Deref(d.Spec.Replicas, 1) {
		fault = fmt.Sprintf("has %d of %d Pods updated", d.Status.UpdatedReplicas, ptr.Deref(d.Spec.Replicas, 1))
	}
	switch {
	case observed < workload.GetGeneration():
		return finding{}.from(name, "has not been picked up by Kubernetes yet")
	case fault == "":
		return finding{}
	}
	return trace().from(name, fault)
}

// uncreated reads why a controller was refused a Pod, unless it has made one since.
func (t tracer) uncreated(owner client.Object, since time.Time) finding {
	if pods := owned[*corev1.Pod](t.facts, owner); len(pods) > 0 && pods[0].CreationTimestamp.After(since) {
		since = pods[0].CreationTimestamp.Time
	}
	e := t.event(owner, since, because("FailedCreate"))
	if e == nil {
		return finding{}
	}
	return recognize(e.Message, refusals).fromEvent(e)
}

// lingering finds an old Pod that has to go before its successor is made.
func (t tracer) lingering(owner client.Object) finding {
	pods := all(t.facts, func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, owner) && pod.DeletionTimestamp != nil })
	if len(pods) == 0 {
		return finding{}
	}
	return best(t.finalizer(pods[0], "Pod"), finding{
		reason: v1alpha1.ReasonOutdatedPod, certainty: ifLate, summary: "the old Pod " + pods[0].Name + " has not ended",
		next: "have it end on SIGTERM, or lower its terminationGracePeriodSeconds; if that is over, check its node",
	}.from("Pod/"+pods[0].Name, "is being deleted"))
}
