package why

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// all lists the objects of one type that match, newest first.
func all[T client.Object](gathered facts, match func(T) bool) (found []T) {
	for _, obj := range gathered.objects {
		if typed, ok := obj.(T); ok && match(typed) {
			found = append(found, typed)
		}
	}
	slices.SortFunc(found, func(a, b T) int {
		return cmp.Or(b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time), strings.Compare(a.GetName(), b.GetName()))
	})
	return found
}

// owned lists what an object controls, and is not being deleted.
func owned[T client.Object](gathered facts, owner client.Object) []T {
	return all(gathered, func(obj T) bool { return metav1.IsControlledBy(obj, owner) && obj.GetDeletionTimestamp() == nil })
}

// warning returns the last matching event of an object since a time, or nil. Those of an earlier object of its name do not count.
func (gathered facts) warning(of client.Object, since time.Time, match func(*corev1.Event) bool) *corev1.Event {
	events := all(gathered, func(e *corev1.Event) bool {
		return e.InvolvedObject.UID == of.GetUID() && !before(lastSeen(e), since) && match(e)
	})
	if len(events) == 0 {
		return nil
	}
	return slices.MaxFunc(events, func(a, b *corev1.Event) int { return lastSeen(a).Compare(lastSeen(b)) })
}

func anyEvent(*corev1.Event) bool { return true }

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
