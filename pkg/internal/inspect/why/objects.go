package why

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// all lists the objects of one type that match, newest first.
func all[T client.Object](gathered facts, match func(T) bool) (found []T) {
	for _, obj := range gathered.Objects {
		if typed, ok := obj.(T); ok && match(typed) {
			found = append(found, typed)
		}
	}
	return found
}

// owned lists what an object controls, and is not being deleted.
func owned[T client.Object](gathered facts, owner client.Object) []T {
	return all(gathered, func(obj T) bool { return metav1.IsControlledBy(obj, owner) && obj.GetDeletionTimestamp() == nil })
}

// event returns the last matching event of an object since a time, or nil. Those of an earlier object of its name do not count.
func (gathered facts) event(of client.Object, since time.Time, match func(*corev1.Event) bool) (last *corev1.Event) {
	for i := range gathered.events {
		e := &gathered.events[i]
		counts := e.InvolvedObject.UID == of.GetUID() && !before(lastSeen(e), since) && match(e)
		if counts && (last == nil || lastSeen(e).After(lastSeen(last))) {
			last = e
		}
	}
	return last
}

func isWarning(e *corev1.Event) bool { return e.Type == corev1.EventTypeWarning }

func because(reason string) func(*corev1.Event) bool {
	return func(e *corev1.Event) bool { return e.Reason == reason }
}

// lastSeen reads the fields of both of Kubernetes' event APIs.
func lastSeen(e *corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}

// before compares a time of Kubernetes, which has whole seconds, with any other.
func before(coarse, other time.Time) bool { return coarse.Before(other.Truncate(time.Second)) }
