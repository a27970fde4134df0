package harness

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Condition picks states of an object.
type Condition func(Event) bool

// Ready holds when Flux has finished with the present spec, and succeeded.
func Ready(e Event) bool {
	observed, _, _ := unstructured.NestedInt64(e.Object, "status", "observedGeneration")
	conditions, _, _ := unstructured.NestedSlice(e.Object, "status", "conditions")
	for _, item := range conditions {
		if c, _ := item.(map[string]any); c["type"] == "Ready" {
			return c["status"] == "True" && c["observedGeneration"] == observed && observed == e.GetGeneration()
		}
	}
	return false
}

// Deleted holds from the moment that an object is asked to go.
func Deleted(e Event) bool { return e.Gone || e.GetDeletionTimestamp() != nil }

// Gone holds when an object has gone.
func Gone(e Event) bool { return e.Gone }

// Unguarded holds while an object lacks Flux's finalizer, so that its deletion would uninstall nothing.
func Unguarded(e Event) bool { return !slices.Contains(e.GetFinalizers(), "finalizers.fluxcd.io") }

// Generation holds while an object has its nth spec.
func Generation(n int64) Condition {
	return func(e Event) bool { return e.GetGeneration() == n }
}

// After holds for states later than the given one.
func After(earlier Event) Condition {
	return func(e Event) bool { return e.position() > earlier.position() }
}

// Has holds when the string at a path such as data.tag has the given value.
func Has(path, value string) Condition {
	return func(e Event) bool { return e.Field(path) == value }
}

// Field returns the string or number at a path such as data.tag, or "".
func (e Event) Field(path string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(e.Object, strings.Split(path, ".")...)
	if number, ok := value.(int64); ok {
		return strconv.FormatInt(number, 10)
	}
	text, _ := value.(string)
	return text
}
