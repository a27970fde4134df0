package readiness_test

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func TestAnAttemptIsOutdatedByANewSpecOrARequest(t *testing.T) {
	began := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	busy := func(message string, ready metav1.ConditionStatus) []metav1.Condition {
		return []metav1.Condition{{Type: meta.ReadyCondition, Status: ready}, {
			Type: meta.ReconcilingCondition, Status: metav1.ConditionTrue, Reason: meta.ProgressingReason,
			Message: message, ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(began),
		}}
	}
	asked := func(generation int64, after time.Duration) metav1.ObjectMeta {
		m := metav1.ObjectMeta{Generation: generation}
		if token := began.Add(after).Format(time.RFC3339Nano); after != 0 {
			m.Annotations = map[string]string{meta.ReconcileRequestAnnotation: token, helmv2.ResetRequestAnnotation: token}
		}
		return m
	}
	helm := func(m metav1.ObjectMeta, ready metav1.ConditionStatus) metav1.Object {
		conditions := busy("Running 'upgrade' action with timeout of 5m0s", ready)
		return &helmv2.HelmRelease{ObjectMeta: m, Status: helmv2.HelmReleaseStatus{LastAttemptedGeneration: 1, Conditions: conditions}}
	}
	kustomize := func(m metav1.ObjectMeta) metav1.Object {
		conditions := busy("Running health checks for revision v1@sha1:abc with a timeout of 5m0s", metav1.ConditionUnknown)
		return &kustomizev1.Kustomization{ObjectMeta: m, Status: kustomizev1.KustomizationStatus{Conditions: conditions}}
	}
	ended := func(stamped int64) metav1.Object {
		ready := metav1.Condition{
			Type: meta.ReadyCondition, Status: metav1.ConditionFalse, Reason: meta.HealthCheckCanceledReason, ObservedGeneration: stamped,
		}
		status := helmv2.HelmReleaseStatus{LastAttemptedGeneration: 1, Conditions: []metav1.Condition{ready}}
		return &helmv2.HelmRelease{ObjectMeta: asked(2, 0), Status: status}
	}
	current, outdated := readiness.Attempt{Timeout: 5 * time.Minute}, readiness.Attempt{Timeout: 5 * time.Minute, Outdated: true}
	for name, c := range map[string]struct {
		obj  metav1.Object
		want readiness.Attempt
	}{
		"an upgrade":                     {helm(asked(1, 0), metav1.ConditionUnknown), current},
		"an upgrade, and a new spec":     {helm(asked(2, 0), metav1.ConditionUnknown), outdated},
		"an upgrade, and a request":      {helm(asked(1, time.Minute), metav1.ConditionUnknown), outdated},
		"a template that has failed":     {helm(asked(2, 0), metav1.ConditionFalse), readiness.Attempt{}},
		"one that a new spec cut short":  {ended(2), readiness.Attempt{Timeout: 10 * time.Second, Outdated: true}},
		"one that ended before that":     {ended(1), readiness.Attempt{}},
		"checks that a request began":    {kustomize(asked(1, 300*time.Millisecond)), current},
		"checks, and a new spec":         {kustomize(asked(2, 0)), outdated},
		"checks, and a request after it": {kustomize(asked(1, time.Minute)), outdated},
	} {
		if got := readiness.AttemptOf(c.obj, began.Add(time.Hour)); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
	if got := readiness.AttemptOf(helm(asked(1, -time.Second), metav1.ConditionUnknown), began.Add(time.Second)); got != current {
		t.Errorf("an attempt that Flux has announced, and has yet to note: got %+v", got)
	}
}
