package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// LongestCondition is in characters. An operator can put a whole manifest in its message.
const LongestCondition = 300

// reconciled are the kinds of Flux that are sure to get a Ready condition.
var reconciled = []string{"HelmRelease", "Kustomization", "GitRepository", "OCIRepository", "Bucket", "HelmChart"}

// resource judges an object by its Ready condition. One that has none is ready by being there, unless Flux owes it one.
func resource(obj *unstructured.Unstructured) State {
	ready := readyCondition(obj)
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
	unready := phrase.Clause("is not ready", ready.Reason, fmt.Sprintf("%.*s", LongestCondition, ready.Message))
	if ready.Status == metav1.ConditionUnknown || ready.Reason == meta.ProgressingReason {
		return State{NotRunning: pending(unready), Unavailable: unready, NotRunningCause: NotReady, Cause: NotReady}
	}
	return State{NotRunning: pending(unready), Fault: unready, NotRunningCause: NotReady, Cause: NotReady}
}

// readyCondition is nil if there is none. It reads field by field, because not every kind's conditions fit Kubernetes' type.
func readyCondition(obj *unstructured.Unstructured) *metav1.Condition {
	conditions, _ := plain.Field(obj.Object, "status", "conditions").([]any)
	for _, c := range conditions {
		if plain.Field(c, "type") == meta.ReadyCondition {
			status, _ := plain.Field(c, "status").(string)
			reason, _ := plain.Field(c, "reason").(string)
			message, _ := plain.Field(c, "message").(string)
			generation, _ := plain.Field(c, "observedGeneration").(int64)
			return &metav1.Condition{
				Status: metav1.ConditionStatus(status), Reason: reason, Message: message, ObservedGeneration: generation,
			}
		}
	}
	return nil
}
