package why

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// contents follows what the suspect's release has made.
func (t tracer) contents() finding {
	r := t.Releases[t.ID]
	if r == nil {
		return finding{}
	}
	roots := t.Roots(r)
	if !t.settled() {
		// Until a hook has ended, the rest may be an earlier attempt's.
		if f := t.hooks(roots, t.StartedAt); len(f.evidence) > 0 || hookFailed.MatchString(t.Message) {
			return f
		}
	}
	return t.objects(slices.DeleteFunc(roots, isHook), []client.Object{r.Object})
}

// objects returns the best finding among some that were made together. path has what they were made for, and ends a cycle of owners.
func (t tracer) objects(objects, path []client.Object) finding {
	var jobs, others, claims []finding
	for _, obj := range objects {
		if obj.GetDeletionTimestamp() != nil || slices.Contains(path, obj) {
			continue
		}
		switch o := obj.(type) {
		case *appsv1.Deployment:
			others = append(others, t.deployment(o))
		case *appsv1.StatefulSet:
			others = append(others, t.statefulSet(o))
		case *appsv1.DaemonSet:
			others = append(others, t.daemonSet(o))
		case *appsv1.ReplicaSet:
			others = append(others, t.replicaSet(o))
		case *corev1.Pod:
			others = append(others, t.pods([]*corev1.Pod{o}))
		case *unstructured.Unstructured:
			others = append(others, t.custom(o, path))
		case *batchv1.Job:
			jobs = append(jobs, t.job(o))
		case *batchv1.CronJob:
			jobs = append(jobs, t.cronJob(o))
		case *corev1.PersistentVolumeClaim:
			claims = append(claims, t.claim(o))
		}
	}
	if t.settled() {
		return best(best(others...), best(jobs...))
	}
	// A claim can wait for its Pod, so it is blamed alone only if no Pod is wanting.
	if f := best(best(jobs...), best(others...)); len(f.evidence) > 0 {
		return f
	}
	return best(claims...)
}

// custom follows a custom resource. What was made for it tells more than its own condition.
func (t tracer) custom(obj *unstructured.Unstructured, path []client.Object) finding {
	name := tree.Name(obj)
	own, state := condition(obj)
	children := t.Children(obj)
	if state == "" {
		// An operator may keep its failed Jobs, and its claims may wait for their Pods.
		children = slices.DeleteFunc(children, func(child client.Object) bool {
			return slices.Contains([]string{"Job", "PersistentVolumeClaim"}, tree.Name(child).Kind)
		})
	}
	made := t.objects(children, append(slices.Clone(path), obj))
	if made.reason == "" {
		own.evidence = made.evidence
	} else if behind(obj) && !t.settled() {
		// They may be the very Pods that the new spec is to mend.
		made.certainty = ifLate
	}
	f := best(made, own.fill("$kind", name.Kind, "$object", name.Name, "$namespace", cmp.Or(name.Namespace, "$namespace")))
	if state == "" && len(f.evidence) == 0 {
		return finding{}
	}
	return f.from(name.String(), cmp.Or(state, "has made the next object"))
}

// condition says why a custom resource is not ready, by the conditions that stackbridge, Flux or Helm wait for. It is empty if it is.
func condition(obj *unstructured.Unstructured) (_ finding, state string) {
	const describe = "see what its controller says, with: kubectl -n $namespace describe $kind $object"
	f := finding{reason: v1alpha1.ReasonNotReady, next: describe, certainty: ifLate}
	judged := readiness.Object(obj)
	state = judged.NotRunning.Message
	if judged.Fault != "" {
		f.certainty = mayPass
	}
	conditions, _ := plain.Field(obj.Object, "status", "conditions").([]any)
	for _, c := range conditions {
		kind, _ := plain.Field(c, "type").(string)
		message, _ := plain.Field(c, "message").(string)
		message = fmt.Sprintf("%.*s", readiness.LongestCondition, message)
		switch {
		case plain.Field(c, "status") != "True":
		case kind == "Stalled":
			f.certainty = sure
			state = cmp.Or(judged.Fault, phrase.Clause("is stalled", message))
		case kind == "Reconciling":
			state = cmp.Or(state, phrase.Clause("is still being reconciled", message))
		}
	}
	if state == "" && behind(obj) {
		state = "has not been picked up by its controller yet"
	}
	if state == "" {
		return finding{}, ""
	}
	f.summary = "$kind $object " + state
	return f, state
}

// behind reports whether a custom resource's controller has yet to see its spec, as far as that tells.
func behind(obj *unstructured.Unstructured) bool {
	observed, reported, _ := unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
	judged := readiness.Object(obj)
	return reported && observed < obj.GetGeneration() || judged.NotRunning.Message != "" && judged.NotRunningCause == 0
}
