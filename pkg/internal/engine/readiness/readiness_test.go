package readiness_test

import (
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

// Every object here is at this generation.
const generation = 2

func objectMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: "api", Namespace: "shop", Generation: generation}
}

type conditions = []metav1.Condition

func condition(name string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: name, Status: status, Reason: reason, Message: message, ObservedGeneration: generation}
}

func holds(name, message string) metav1.Condition {
	return condition(name, metav1.ConditionTrue, "", message)
}

func notReady(reason, message string) metav1.Condition {
	return condition(meta.ReadyCondition, metav1.ConditionFalse, reason, message)
}

func reconciling(message string) conditions {
	return conditions{holds(meta.ReconcilingCondition, message), condition(meta.ReadyCondition, metav1.ConditionUnknown, "", "")}
}

func request(at string) map[string]string {
	return map[string]string{meta.ReconcileRequestAnnotation: at}
}

func fetched(revision string) *readiness.Source {
	return readiness.SourceOf(&sourcev1.GitRepository{Status: sourcev1.GitRepositoryStatus{Artifact: &meta.Artifact{Revision: revision}}})
}

// change is a difference from an object that is ready, and the result that it should give.
type change[T any] struct {
	name    string
	edit    func(*T)
	verdict engine.Status
	message string
}

func judge[T any](t *testing.T, ready func() *T, result func(*T) readiness.Result, changes []change[T]) {
	t.Helper()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			obj := ready()
			c.edit(obj)
			if got := result(obj); got.Status != c.verdict || got.Message != c.message {
				t.Errorf("got %s %q, want %s %q", got.Status, got.Message, c.verdict, c.message)
			}
		})
	}
}
