package renderer

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func text(o object, path ...string) string {
	value, _, _ := unstructured.NestedString(o, path...)
	return value
}

// mark adds labels or annotations. Unlike Unstructured's setters, it keeps those that are not strings, for the API server to refuse.
func mark(o object, field string, marks map[string]string) {
	metadata, ok := o["metadata"].(object)
	if !ok {
		return
	}
	if metadata[field] == nil {
		metadata[field] = object{}
	}
	all, ok := metadata[field].(object)
	if !ok {
		return
	}
	for key, value := range marks {
		all[key] = value
	}
	if len(all) == 0 {
		delete(metadata, field)
	}
}

// rank is the place of an object's kind in order, in which "" stands for all that it does not name.
func rank(order []string, o object) int {
	if at := slices.Index(order, text(o, "kind")); at >= 0 {
		return at
	}
	return slices.Index(order, "")
}
