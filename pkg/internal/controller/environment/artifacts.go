package environment

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// artifacts is the driver for what the server serves to Flux. That is read from the inventory, so it exists by being there.
type artifacts struct{}

func (artifacts) Observe(_ context.Context, _ delivery.Target, entries []engine.Entry, _ map[engine.ID]bool) (map[engine.ID]engine.Observation, error) {
	observed := map[engine.ID]engine.Observation{}
	for _, e := range entries {
		o := engine.Observation{Fresh: true, Presence: engine.Intact, Digest: e.Digest, Status: engine.Ready}
		if e.Removing {
			o.Presence = engine.Absent
		}
		observed[e.ID] = o
	}
	return observed, nil
}

func (artifacts) Write(_ context.Context, _ delivery.Target, e engine.Entry) engine.Entry {
	return e.Accepted("")
}
