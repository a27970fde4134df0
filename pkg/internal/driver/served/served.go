// Package served is the driver for what the server serves to Flux.
package served

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Driver has nothing to do: an artifact is served from the inventory, so it exists by being there.
type Driver struct{}

// Observe finds each entry as it was written.
func (Driver) Observe(_ context.Context, _ driver.Target, entries []engine.Entry, _ driver.Fresh) (engine.Observations, error) {
	observed := engine.Observations{}
	for _, e := range entries {
		o := engine.Observation{Fresh: true, Presence: engine.Intact, Digest: e.Digest, Status: engine.Ready}
		if e.Removing {
			o.Presence = engine.Absent
		}
		observed[e.ID] = o
	}
	return observed, nil
}

// Write accepts every write.
func (Driver) Write(_ context.Context, _ driver.Target, e engine.Entry) engine.Entry {
	return e.Accepted("")
}
