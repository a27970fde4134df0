package readiness

import (
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Kustomization judges a Kustomization against its source, which may be nil.
func Kustomization(k *kustomizev1.Kustomization, source *Source) Result {
	s := status{
		Object: k, controller: "kustomize-controller", noun: "kustomization", suspended: k.Spec.Suspend,
		observed: k.Status.ObservedGeneration, handled: k.Status.LastHandledReconcileAt, conditions: k.Status.Conditions,
		// Only a run that succeeds advances the observed generation.
		released: k.Status.ObservedGeneration == k.Generation && k.Status.LastAppliedRevision != "",
	}
	if result, ok := s.idle(); ok {
		return result
	}
	if stalled, ok := s.settled(meta.StalledCondition); ok {
		return Result{Status: engine.Stalled, Message: stalled.Message}
	}
	ready, isReady := s.settled(meta.ReadyCondition)
	if result, ok := s.unfetched(source, ready); ok {
		return result
	}
	switch {
	case isReady && source.Revision() != "" && k.Status.LastAppliedRevision == source.Revision():
		return Result{Status: engine.Ready, Message: ready.Message}
	case ready.Status != metav1.ConditionFalse || ready.Reason == meta.HealthCheckCanceledReason:
		return s.working()
	case ready.Reason == meta.HealthCheckFailedReason && !strings.Contains(ready.Message, "failed early"), awaitsSource(ready):
		return Result{Status: engine.Unready, Message: ready.Message}
	}
	return retried(ready.Message)
}
