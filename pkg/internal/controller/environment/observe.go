package environment

import (
	"context"
	"maps"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
)

// unwatchedPause is the pause between two looks at contents that no watch covers.
const unwatchedPause = 15 * time.Second

// freshness says what must be read from the API server, and not from a cache.
type freshness struct {
	nodes  driver.Fresh
	claims bool
}

// observed is what a decision is made on.
type observed struct {
	nodes engine.Observations
	// check has the contents, and how they are doing.
	check contents.HealthCheck
	// unprotected says why the volume claims cannot be seen or protected. It is Stalled if the cluster has refused.
	unprotected *engine.Refusal
	// unprotectedInherited says so of the claims of a release that is about to be taken over.
	unprotectedInherited *engine.Refusal
	// Result asks for another look where no watch would tell of a change.
	Result Result
}

// observe observes the nodes, finds their contents, and adds to each node's observation how those are doing.
// It also protects the volume claims among them. That changes nothing that runs, and so goes on in a suspended environment too.
func (r *reconcile) observe(ctx context.Context, in engine.Input, fresh freshness) (o observed, err error) {
	if o.nodes, err = r.observeNodes(ctx, fresh.nodes); err != nil {
		return o, err
	}
	world := contents.LiveState{Namespace: r.Env.Namespace, Plan: in.Revision.Plan, Inventory: in.Inventory, Observed: o.nodes}
	namespaces := world.Namespaces(r.Contents)
	if world.Live, err = r.Objects.Workloads(ctx, namespaces); err != nil {
		return o, err
	}
	var claims []contents.Live
	if fresh.claims {
		claims, err = delivery.Claims(ctx, r.Objects.Live, namespaces)
	} else {
		claims, err = r.Objects.CachedClaims(ctx, namespaces)
	}
	if err != nil {
		world.ClaimsUnseen = true
		o.unprotected = unprotected("the volume claims cannot be listed", err)
	}
	world.Live = append(world.Live, claims...)
	o.check = r.observed.check
	o.check.LiveState = world
	o.check.Contents = world.Find(r.Contents)
	if r.Env.Deleting() {
		r.Objects.Mirrors.Follow(r.Env.Namespace, nil)
	} else {
		r.protectClaims(ctx, &o)
		r.inspectContents(ctx, in, &o)
	}
	o.Result.Backoff = o.unprotected != nil || o.unprotectedInherited != nil
	return o, ctx.Err()
}

func (r *reconcile) observeNodes(ctx context.Context, fresh driver.Fresh) (engine.Observations, error) {
	all, target := engine.Observations{}, r.Target()
	for kind, d := range r.Drivers {
		some, err := d.Observe(ctx, target, r.Inventory.Of(kind).Entries(), fresh)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, some)
	}
	return all, nil
}

func (r *reconcile) inspectContents(ctx context.Context, in engine.Input, o *observed) {
	o.check.MustVerify = in.MustVerify
	if watched := r.Objects.Inspect(ctx, &o.check); !watched {
		o.Result.RequeueAt = in.Now.Add(unwatchedPause)
	}
	for id, status := range o.check.Status() {
		node := o.nodes[id]
		node.ContentStatus = status
		o.nodes[id] = node
	}
}

// addTo returns s with the contents, and with the data that has come to exist.
func (o observed) addTo(s snapshot.Snapshot) snapshot.Snapshot {
	s.Contents = o.check.Contents
	refused := ""
	if o.unprotected != nil && o.unprotected.Status == engine.Stalled {
		refused = o.unprotected.Message
	}
	features := &s.Env.Status.Features
	contents.UnprotectedStatus.Set(features, refused)
	leftover.LedgerStatus.Set(features, leftover.LedgerStatus.Get(*features).After(s.Inventory, o.nodes))
	return s
}
