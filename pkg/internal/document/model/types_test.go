package model

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestTheTableHasEveryTypeOfTheAPI(t *testing.T) {
	var bodies []string
	for field := range reflect.TypeFor[v1alpha1.Component]().Fields() {
		if field.Type.Kind() == reflect.Pointer {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			bodies = append(bodies, name)
		}
	}
	if !slices.Equal(Types(), bodies) {
		t.Errorf("componentTypes has %v, and v1alpha1.Component has %v", Types(), bodies)
	}
}
