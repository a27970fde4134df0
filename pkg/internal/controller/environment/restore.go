package environment

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// unverifiedPause is the wait for the store to learn whether the database is a restored backup.
	unverifiedPause = time.Second
	// restoredPause covers the lost notification of a confirmation.
	restoredPause = 30 * time.Second
)

// stopIfRestored keeps the reconciler from acting on what only a restored backup says of an environment.
func (r *reconcile) stopIfRestored(ctx context.Context) (outcome, error) {
	if r.conflict != "" {
		return proceed, nil
	}
	if r.Store.Unverified() {
		return outcome{Result: Result{RequeueAt: time.Now().Add(unverifiedPause)}, stop: true}, nil
	}
	restore, err := r.FromBackup(ctx)
	if err != nil || restore == nil {
		return proceed, err
	}
	reason, err := r.outdatedBackup(ctx)
	if err != nil {
		return proceed, err
	}
	requestedSince := r.Revision.RequestedBy != actor && r.Revision.RequestedAt.After(restore.NoticedAt)
	if reason == "" && (requestedSince || !restore.Unconfirmed) {
		return outcome{change: &change{rows: func(tx *store.Tx) error { return tx.Trust(ctx, r.Env) }}}, nil
	}
	r.Pollers.Stop(r.Env.Namespace)
	next := withConflict(r.Snapshot, "", "")
	next.Env.Status.Report = engine.Report{}
	next.Env.Status.Cause = ""
	next.Env.Status.Warning = "the database is a restored backup; nothing is repaired or updated here until an admin runs: " +
		"stackbridge restore confirm"
	if reason != "" {
		adopt, remove := phrase.Command(r.Env.Tenant, "adopt", r.Env.Name), phrase.Command(r.Env.Tenant, "delete environment", r.Env.Name)
		next = r.disown(next, reason, adopt+", or: "+remove)
	}
	return outcome{Result: Result{RequeueAt: time.Now().Add(restoredPause)}, change: &change{next: &next}, stop: true}, nil
}

// outdatedBackup says why going on could bring back or delete what has been decided otherwise since the backup.
func (r *reconcile) outdatedBackup(ctx context.Context) (string, error) {
	const deletedSince = ", and the environment may have been deleted since the restored backup was made"
	if r.Env.Deleting() {
		return "its deletion comes from a restored backup, and may no longer be wanted", nil
	}
	if r.namespace == nil || r.namespace.DeletionTimestamp != nil {
		return "namespace " + r.Env.Namespace + " is gone" + deletedSince, nil
	}
	// A teardown that the restore cut short has left the namespace as it was.
	entries := r.Inventory.Of(nodekind.Object).Entries()
	observed, err := r.Objects.Observe(ctx, r.Target(), entries, nil)
	if err != nil {
		return "", err
	}
	for _, e := range entries {
		presence := observed[e.ID].Presence
		if e.Pending == "" && !e.Removing && (presence == engine.Absent || presence == engine.Terminating) {
			return string(e.ID) + " is gone" + deletedSince, nil
		}
	}
	return "", nil
}
