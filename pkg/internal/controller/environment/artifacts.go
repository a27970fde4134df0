package environment

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// artifacts is the driver for what the server serves to Flux. That is read from the inventory, so it exists by being there.
type artifacts struct{}

func (artifacts) Observe(_ context.Context, _ delivery.Target, entries []rollout.Entry, _ map[rollout.ID]bool) (map[rollout.ID]rollout.Observation, error) {
	observed := map[rollout.ID]rollout.Observation{}
	for _, e := range entries {
		o := rollout.Observation{Fresh: true, Presence: rollout.Intact, Digest: e.Digest, Verdict: rollout.Ready}
		if e.Removing {
			o.Presence = rollout.Absent
		}
		observed[e.ID] = o
	}
	return observed, nil
}

func (artifacts) Write(_ context.Context, _ delivery.Target, e rollout.Entry) rollout.Entry {
	return e.Accepted("")
}
