package environment

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// surveyed adds to next where the environment is reached, and what it would leave behind.
func (p *pass) surveyed(ctx context.Context, next record) record {
	standing := &next.env.Status
	standing.Ledger = standing.Ledger.After(next.inventory, p.observed)

	scope := hosts.Scope{Namespace: p.env.Namespace, Inventory: next.inventory, Observed: p.observed}
	if p.env.Deleting() {
		// The routes go during a teardown, but their hosts are what it leaves. So none is taken back, and the cache will do.
		standing.Addresses = hosts.Join(standing.Addresses, scope.Update(ctx, standing.Addresses, p.routes, p.routes, false))
		return next
	}
	// Whoever waits for the verdict gets the URLs with it.
	concluded := p.state.Phase != next.state.Phase || !p.state.ReadyAt.Equal(next.state.ReadyAt)
	standing.Addresses = scope.Update(ctx, standing.Addresses, p.routes, p.routes.Live(), concluded)
	next.contents = next.contents.Serving(standing.Addresses)
	return next
}

// farewell records the end of a teardown, with what stays. Nothing else remembers that.
func farewell(ctx context.Context, tx *store.Tx, env store.Environment) error {
	cluster, err := tx.Cluster(ctx, env.Cluster)
	if err != nil {
		return err
	}
	return tx.Record(ctx, env.Event(actor, "forget", leftover.Summary(resolve.Leftovers(env, cluster))))
}
