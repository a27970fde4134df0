package readiness

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// State is how one object of a release is doing. Each text follows the object's name, and is empty if all is well.
type State struct {
	// NotRunning says why the object does not show that its spec runs.
	NotRunning Result
	// Fault is what is wrong with it now, and Unavailable what it lacks that may come by itself.
	Fault, Unavailable string
	// NotRunningCause is that of NotRunning, and Cause that of Fault or Unavailable.
	NotRunningCause, Cause Cause
}

// Failed is the state of an object that will not run as it is.
func Failed(status engine.Status, cause Cause, fault string) State {
	return State{NotRunning: Result{Status: status, Message: fault}, Fault: fault, NotRunningCause: cause, Cause: cause}
}

func pending(what string) Result { return Result{Status: engine.Working, Message: what} }

// Object judges a workload, a Job, or an unstructured object of any other kind.
func Object(obj metav1.Object) State {
	if field := ciphertext(obj); field != "" {
		return Failed(engine.Stalled, NotDecrypted, "holds SOPS ciphertext in "+field)
	}
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return deployment(o)
	case *appsv1.StatefulSet:
		return statefulSet(o)
	case *appsv1.DaemonSet:
		return daemonSet(o)
	case *batchv1.Job:
		return job(o)
	case *unstructured.Unstructured:
		return resource(o)
	}
	return State{}
}
