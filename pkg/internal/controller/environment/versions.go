package environment

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// recordVersions gives the write that stores what next runs, and notes that in its status. There is none if that is stored already.
func (r *reconcile) recordVersions(ctx context.Context, next *snapshot.Snapshot) []func(*store.Tx) error {
	// Without a connection nothing has been seen.
	if !next.Env.Activated() || r.Connection == nil {
		return nil
	}
	running := versions.Of(next.Inventory, next.State, next.Contents)
	var itself versions.Running
	if next.Env.Status.Conflict != "" {
		itself.Unknown = "its namespace needs adopting"
	}
	running[""] = itself
	digest := versions.Digest(next.Env.Stack, running)
	if digest == versions.Recorded.Get(next.Features()) {
		return nil
	}
	versions.Recorded.Set(&next.Env.Status.Features, digest)
	var rows []store.Running
	for component, now := range running {
		rows = append(rows, store.Running{
			Component: component, Ran: now.Ran, Revision: now.Revision, Versions: now.Released(),
			Ready: now.Phase == v1alpha1.PhaseReady, Took: now.Took,
		})
	}
	env := r.Env
	return []func(*store.Tx) error{func(tx *store.Tx) error { return tx.SetRunning(ctx, env, rows) }}
}
