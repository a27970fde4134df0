package cluster

import (
	"maps"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestEachKindOfNodeHasADriver(t *testing.T) {
	r := &runner{Controller: &Controller{store: storetest.Open(t)}, queue: newQueue(nil)}
	drivers := r.drivers(t.Context(), &delivery.Driver{}, nil, nil)
	if got, want := slices.Sorted(maps.Keys(drivers)), slices.Sorted(maps.Keys(nodekind.Table)); !slices.Equal(got, want) {
		t.Errorf("there are drivers for %v, and the kinds are %v", got, want)
	}
}
