package readiness

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// longestCondition is in characters. An operator can put a whole manifest in its message.
const longestCondition = 300

// reconciled are the kinds of Flux that are sure to get a Ready condition.
var reconciled = []string{"HelmRelease", "Kustomization", "GitRepository", "OCIRepository", "Bucket", "HelmChart"}

// resource judges an object by its Ready condition. One that has none is ready by being there, unless Flux owes it one.
func resource(obj *unstructured.Unstructured) State {
	conditions := conditionsOf(obj)
	ready := apimeta.FindStatusCondition(conditions, meta.ReadyCondition)
	suspended, _, _ := unstructured.NestedBool(obj.Object, "spec", "suspend")
	promised := strings.HasSuffix(obj.GroupVersionKind().Group, ".toolkit.fluxcd.io") && slices.Contains(reconciled, obj.GetKind())
	observed, _, _ := unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
	outdated := func(generation int64) bool { return generation > 0 && generation < obj.GetGeneration() }
	phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase")
	switch {
	case suspended, ready == nil && !promised, phase == "Succeeded":
		return State{}
	case ready == nil, outdated(cmp.Or(ready.ObservedGeneration, observed)):
		return State{NotRunning: pending("has not been picked up by its controller yet")}
	case ready.Status == metav1.ConditionTrue:
		return State{}
	}
	message := []rune(ready.Message)
	unready := phrase.Clause("is not ready", ready.Reason, string(message[:min(len(message), longestCondition)]))
	if ready.Status == metav1.ConditionUnknown || ready.Reason == meta.ProgressingReason {
		return State{NotRunning: pending(unready), Unavailable: unready, NotRunningCause: NotReady, Cause: NotReady}
	}
	return State{NotRunning: pending(unready), Fault: unready, NotRunningCause: NotReady, Cause: NotReady}
}

// conditionsOf reads field by field, because not every kind's conditions fit Kubernetes' type.
func conditionsOf(obj *unstructured.Unstructured) (conditions []metav1.Condition) {
	all, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "conditions")
	items, _ := all.([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		text := func(name string) string {
			value, _ := fields[name].(string)
			return value
		}
		generation, _ := fields["observedGeneration"].(int64)
		conditions = append(conditions, metav1.Condition{
			Type: text("type"), Status: metav1.ConditionStatus(text("status")),
			Reason: text("reason"), Message: text("message"), ObservedGeneration: generation,
		})
	}
	return conditions
}
