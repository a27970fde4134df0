package cluster

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/inspect/sources"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// sweep removes what diffs have left in the cluster, until ctx ends.
func (r *runner) sweep(ctx context.Context, live client.Client) {
	sweeper := sources.Sweeper{Live: live, Taken: r.hasEnvironment}
	for {
		next, err := sweeper.Sweep(ctx)
		if err != nil && ctx.Err() == nil {
			r.log.Warn("cannot sweep the temporary objects of diffs", "error", err)
		}
		if !wake.Pause(ctx, next) {
			return
		}
	}
}

func (r *runner) hasEnvironment(ctx context.Context, namespace string) (bool, error) {
	all, err := store.Read(ctx, r.store, func(tx *store.Tx) ([]store.Tenancy, error) { return tx.Tenancies(ctx, r.cluster) })
	return slices.ContainsFunc(all, func(t store.Tenancy) bool { return t.Namespace == namespace }), err
}
