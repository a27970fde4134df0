package reload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// RequestAnnotation is the stamp of a restart that a user has asked for. It is not [Annotation], by which a reload knows its own.
const RequestAnnotation = "stackbridge.dev/restarted-at"

// RequestStamp is the value of [RequestAnnotation].
func RequestStamp(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

// Requested is what an environment remembers of the restarts that users have asked for.
var Requested = section.New[Requests]("restarts")

// Requests holds the time of each component's last restart. Its JSON form is stored.
type Requests map[string]time.Time

// With returns r with a restart, and without those whose grace is over.
func (r Requests) With(component string, now time.Time) Requests {
	next := Requests{}
	maps.Copy(next, r)
	maps.DeleteFunc(next, func(_ string, at time.Time) bool { return now.Sub(at) > grace })
	next[component] = now
	return next
}

// Without returns r without a restart that the cluster has refused. The one that it had replaced in before counts again.
func (r Requests) Without(component string, at time.Time, before Requests) Requests {
	if !r[component].Equal(at) {
		return r
	}
	next := maps.Clone(r)
	delete(next, component)
	if earlier, ok := before[component]; ok {
		next[component] = earlier
	}
	return next
}

// Finished gives the requests whose grace has ended early: the workloads that they stamped have rolled out, and are seen well.
// It asks for a look if one may have, and in has no namespace.
func (r Requests) Finished(in Input) (finished Requests, needsWorkloads bool) {
	finished = Requests{}
	for component, at := range r {
		releases, well := map[engine.ID]bool{}, true
		for _, n := range in.Plan.Nodes {
			if n.Component == component {
				releases[n.ID] = true
				well = well && seenWell(in.Observed[n.ID])
			}
		}
		switch {
		case in.Now.Sub(at) > grace:
		case in.State.Finished[component].Equal(at):
			finished[component] = at
		case !well:
		case in.Namespace == nil:
			needsWorkloads = true
		case in.Namespace.rolledOut(releases, RequestStamp(at)):
			finished[component] = at
		}
	}
	return finished, needsWorkloads
}

// rolledOut is false while no workload has the stamp, because a request is stored before it is made.
func (ns *Namespace) rolledOut(releases map[engine.ID]bool, stamp string) bool {
	other := func(w Workload) bool { return !releases[w.Release] || w.RequestStamp != stamp }
	stamped := slices.DeleteFunc(slices.Clone(ns.Workloads), other)
	return len(stamped) > 0 && !slices.ContainsFunc(stamped, func(w Workload) bool { return !w.RolledOut })
}

// Graces holds the end of each restarted node's grace, whether a Secret or a user was the cause.
func (s State) Graces(requests Requests, plan engine.Plan) map[engine.ID]time.Time {
	ends := map[engine.ID]time.Time{}
	maps.Copy(ends, s.Restarting)
	for _, n := range plan.Nodes {
		if at, ok := requests[n.Component]; ok && !s.Finished[n.Component].Equal(at) && at.Add(grace).After(ends[n.ID]) {
			ends[n.ID] = at.Add(grace)
		}
	}
	return ends
}

// Patch is the merge patch that stamps a workload's Pod template.
// Helm and Flux leave alone a field that they never set, unless its manager is kubectl, so the stamp stays.
func Patch(annotation, stamp string) []byte {
	return fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, annotation, stamp)
}

// HoldsUp reports whether pod is an unready one of set from before its stamp. A StatefulSet replaces no Pod while it waits for such a one.
func HoldsUp(pod *corev1.Pod, set *appsv1.StatefulSet) bool {
	ready := readiness.PodCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
	return !ready && metav1.IsControlledBy(pod, set) && pod.DeletionTimestamp == nil &&
		pod.Annotations[RequestAnnotation] != set.Spec.Template.Annotations[RequestAnnotation]
}

// Describe says how a workload stands towards a restart. It reports false for any other kind.
func Describe(name v1alpha1.Object, obj metav1.Object) (v1alpha1.Workload, bool) {
	described, w := v1alpha1.Workload{Object: name, NoRestart: whyNoRestart(obj)}, WorkloadOf(obj, nil)
	if !w.RolledOut {
		described.Pending = cmp.Or(readiness.Object(obj).NotRunning.Message, "has Pods that are not available yet")
	}
	return described, w.ID != ""
}

func whyNoRestart(obj metav1.Object) string {
	const (
		onDelete = "has the update strategy OnDelete, so its Pods are replaced only when they are deleted"
		idle     = "is scaled to 0"
	)
	if owner := metav1.GetControllerOf(obj); owner != nil {
		return fmt.Sprintf("is controlled by %s/%s, which would undo a restart", owner.Kind, owner.Name)
	}
	switch o := obj.(type) {
	case *appsv1.Deployment:
		if o.Spec.Paused {
			return "is paused"
		} else if ptr.Deref(o.Spec.Replicas, 1) == 0 {
			return idle
		}
	case *appsv1.StatefulSet:
		rolling := ptr.Deref(o.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		switch wanted := ptr.Deref(o.Spec.Replicas, 1); {
		case o.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
			return onDelete
		case wanted == 0:
			return idle
		case wanted <= ptr.Deref(rolling.Partition, 0):
			return "has all its Pods below its partition"
		}
	case *appsv1.DaemonSet:
		if o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			return onDelete
		}
	}
	return ""
}
