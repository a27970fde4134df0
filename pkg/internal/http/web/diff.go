package web

import (
	"reflect"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// merged joins updates that are alike under all their names, so that a new tag for twenty components is read once.
func merged(changes []v1alpha1.Change) (fewer []v1alpha1.Change) {
	for _, c := range changes {
		i := slices.IndexFunc(fewer, func(other v1alpha1.Change) bool {
			return c.Action == v1alpha1.ActionUpdate && other.Action == c.Action && reflect.DeepEqual(other.Fields, c.Fields)
		})
		if i < 0 {
			fewer = append(fewer, c)
		} else {
			fewer[i].Name += ", " + c.Name
		}
	}
	return fewer
}
