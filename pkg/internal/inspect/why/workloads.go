package why

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// workloads follows what a release runs.
func (t tracer) workloads(r *release) finding {
	if r == nil {
		return finding{}
	}
	servers := best(follow(t, r, t.deployment), follow(t, r, t.statefulSet), follow(t, r, t.daemonSet))
	jobs := follow(t, r, func(job *batchv1.Job) finding {
		// A hook counts for a release that is under way, and has no say in health.
		if isHook(job) == t.settled() {
			return finding{}
		}
		return t.job(job)
	})
	if t.settled() {
		return best(servers, jobs)
	}
	// Until a hook has ended, the rest may be an earlier attempt's.
	if len(jobs.evidence) > 0 || hookFailed.MatchString(t.Message) {
		return jobs
	}
	// A claim can wait for its Pod, so it is blamed alone only if no Pod is wanting.
	if f := best(follow(t, r, t.job), servers); len(f.evidence) > 0 {
		return f
	}
	return follow(t, r, t.claim)
}

// follow returns the best finding among a release's objects of one type.
func follow[T client.Object](t tracer, r *release, trace func(T) finding) finding {
	var candidates []finding
	for _, obj := range all(t.facts, func(obj T) bool { return r.made(obj, t.StartedAt) }) {
		candidates = append(candidates, trace(obj))
	}
	return best(candidates...)
}

func (t tracer) deployment(d *appsv1.Deployment) finding {
	const revision = "deployment.kubernetes.io/revision"
	return unready("Deployment", d, d.Status.ObservedGeneration, func() finding {
		for _, set := range owned[*appsv1.ReplicaSet](t.facts, d) {
			if set.Annotations[revision] == d.Annotations[revision] {
				return t.replicaSet(set)
			}
		}
		return finding{}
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
		return best(t.pods(current), refused, outdated)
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
		return known(readiness.Paused.Of(engine.ID(name))).from(name, state.NotRunning.Message)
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
	e := t.warning(owner, since, because("FailedCreate"))
	if e == nil {
		return finding{}
	}
	return recognize(e.Message, refusals).fromEvent(e)
}

func (t tracer) job(job *batchv1.Job) finding {
	end := readiness.JobEnd(job)
	if end.Type == batchv1.JobComplete {
		return finding{}
	}
	pods := owned[*corev1.Pod](t.facts, job)
	// Each Pod is an attempt, and only the last one counts.
	f := t.pods(pods[:min(len(pods), 1)])
	if f.reason == "" && job.Status.Active == 0 {
		f = best(t.uncreated(job, time.Time{}), f)
	}
	if f.reason == v1alpha1.ReasonCrashLoop || f.reason == "" && end.Type == batchv1.JobFailed {
		reason, what := v1alpha1.ReasonFailedJob, "Job "+job.Name
		if isHook(job) {
			reason = v1alpha1.ReasonFailedHook
			what = "hook " + job.Name
		}
		f.reason = reason
		f.summary = phrase.Clause(what+" fails", f.summary)
		f.next = cmp.Or(f.next, fmt.Sprintf("run: kubectl -n %s describe job %s", job.Namespace, job.Name))
	}
	return f.from("Job/"+job.Name, cmp.Or(phrase.Clause(end.Reason, end.Message), "has not finished"))
}

func (t tracer) claim(claim *corev1.PersistentVolumeClaim) finding {
	if claim.Status.Phase == corev1.ClaimBound {
		return finding{}
	}
	return finding{
		reason: v1alpha1.ReasonUnboundVolume, summary: fmt.Sprintf("volume claim %s has no volume", claim.Name),
		next: "check that its storage class exists, and can provide such a volume",
	}.fromEvent(t.warning(claim, time.Time{}, anyEvent)).from("PersistentVolumeClaim/"+claim.Name, "is "+string(claim.Status.Phase))
}
