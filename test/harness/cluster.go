package harness

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// UsePlane makes the environment's methods look at another control plane.
func (e *Env) UsePlane(plane *sandbox.ControlPlane) {
	e.tb.Helper()
	client, err := dynamic.NewForConfig(plane.Config)
	Check(e.tb, err)
	e.plane = plane
	e.client = client
	e.journal = record(e.tb, client, e.Name, kinds)
}

// PodState is the annotation that tells the simulated node what a Pod does.
const PodState = "sandbox.stackbridge.dev/state"

func (e *Env) lookup(object string) (Event, error) {
	kind, name, _ := strings.Cut(object, "/")
	namespace := e.Name
	if kind == "namespace" {
		namespace = ""
	}
	state, err := e.client.Resource(kinds[kind]).Namespace(namespace).Get(e.tb.Context(), name, metav1.GetOptions{})
	return Event{Unstructured: state, Ref: object}, err
}

// Live returns the present state of kind/name, and ends the test if that is missing or being deleted.
func (e *Env) Live(object string) Event {
	e.tb.Helper()
	event, err := e.lookup(object)
	Check(e.tb, err)
	if Deleted(event) {
		e.tb.Fatalf("%s is being deleted", object)
	}
	return event
}

// Absent fails the test if one of the objects exists.
func (e *Env) Absent(objects ...string) {
	e.tb.Helper()
	for _, object := range objects {
		if _, err := e.lookup(object); !apierrors.IsNotFound(err) {
			e.tb.Errorf("%s should not exist (error: %v)", object, err)
		}
	}
}

// Untouched fails the test unless each Flux object still has its first spec.
func (e *Env) Untouched(objects ...string) {
	e.tb.Helper()
	for _, object := range objects {
		if live := e.Live(object); live.GetGeneration() != 1 || live.GetUID() != e.First(object).GetUID() {
			e.tb.Errorf("%s was changed or replaced: %v", object, live.Unstructured)
		}
	}
}

// Values returns what the test chart was last given for the named release.
func (e *Env) Values(release string) (values map[string]any) {
	e.tb.Helper()
	Check(e.tb, json.Unmarshal([]byte(e.Live("configmap/"+release).Field("data.values")), &values))
	return values
}

// HeldPod waits for a Pod of the named Deployment that has the state "unready",
// and that LetStart has not dealt with.
func (e *Env) HeldPod(deployment string) Event {
	e.tb.Helper()
	return e.First("pod/*", Has("metadata.labels.app", deployment), func(pod Event) bool {
		return pod.GetAnnotations()[PodState] == "unready" && !e.started[pod.GetName()]
	})
}

// LetStart makes the HeldPod ready.
func (e *Env) LetStart(deployment string) {
	e.tb.Helper()
	pod := e.HeldPod(deployment)
	e.started[pod.GetName()] = true
	e.Kubectl("annotate", pod.Ref, PodState+"-")
}

// Writes lists stackbridge's requests since the given time to change what is in
// the namespace, or the Namespace itself. What Flux applies from a branch is not among them.
func (e *Env) Writes(since time.Time) []sandbox.Write {
	e.tb.Helper()
	writes, err := e.plane.Writes()
	Check(e.tb, err)
	return slices.DeleteFunc(writes, func(w sandbox.Write) bool { return w.Namespace != e.Name || w.DryRun || w.Time.Before(since) })
}
