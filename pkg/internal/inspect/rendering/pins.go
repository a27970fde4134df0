package rendering

import (
	"context"
	"slices"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Resolve gives a pin for each reference of the plan that lacks one, and that Flux finds now. The plan need not be released.
func (d Differ) Resolve(ctx context.Context, env store.Environment, plan engine.Plan) []v1alpha1.Pin {
	ctx, cancel := context.WithTimeout(ctx, limit/2)
	defer cancel()
	c := d.cluster(ctx, env.Cluster)
	defer c.close()
	conn, err := c.connect()
	if err != nil {
		return nil
	}
	// Until its first release has marked it, a namespace of that name may be someone else's.
	var namespace string
	if env.Activated() && env.Status.Conflict == "" {
		namespace = env.Namespace
	}
	found := make([]v1alpha1.Pin, len(plan.Nodes))
	var lookups sync.WaitGroup
	for i, tracker := range plan.Nodes {
		if !tracker.Unpinned || tracker.Kind != nodekind.Object {
			continue
		}
		repositories := slices.DeleteFunc(slices.Clone(plan.Nodes), func(n engine.Node) bool {
			return n.Stage != engine.StageSource || !slices.Contains(tracker.After, n.ID)
		})
		lookups.Go(func() {
			// The rendered diff tells why a source cannot be fetched.
			if revision, err := conn.fetcher.LookUp(ctx, namespace, append(repositories, tracker)); err == nil {
				found[i] = pins.Of(tracker.Tracks, revision)
			}
		})
	}
	lookups.Wait()
	return slices.DeleteFunc(found, func(pin v1alpha1.Pin) bool { return pin.Resolved == "" })
}
