package environment

import (
	"context"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// waitForDependents holds a teardown until those of the environments that need this one are done.
// None can be added by now, and each wakes this one when it is deleted.
func (r *reconcile) waitForDependents(ctx context.Context) (outcome, error) {
	if !r.Env.Deleting() {
		return proceed, nil
	}
	dependents, err := store.Read(ctx, r.Store, func(tx *store.Tx) ([]store.Environment, error) { return tx.Dependents(ctx, r.Env) })
	if err != nil || len(dependents) == 0 {
		return proceed, err
	}
	next := r.Snapshot
	report := &next.Env.Status.Report
	report.Notice = fmt.Sprintf("waiting for the teardown of environment %s, which needs this one", dependents[0].Name)
	// Nothing will be released here, so it must not keep the tenant's other environments in line.
	report.InFlight = 0
	report.Queued = false
	return stopping(next), nil
}

// finishDeletion deletes the environment once its teardown has nothing left to do.
func (r *reconcile) finishDeletion(ctx context.Context) (outcome, error) {
	if !r.Env.Deleting() || len(r.Inventory) > 0 || len(handover.Status.Get(r.Features())) > 0 {
		return proceed, nil
	}
	return r.deleteRecord(ctx), nil
}

// deleteRecord also records what the environment leaves behind, which nothing else remembers.
func (r *reconcile) deleteRecord(ctx context.Context) outcome {
	r.searches.forget(r.Env.Namespace)
	if r.Connection != nil {
		r.Objects.Delivery.Disown(r.Target())
		r.Pollers.Stop(r.Env.Namespace)
	}
	rows := func(tx *store.Tx) error {
		cluster, err := tx.Cluster(ctx, r.Env.Cluster)
		if err != nil {
			return err
		}
		if err := tx.Record(ctx, r.Env.Event(actor, "forget", leftover.Summary(resolve.Leftovers(r.Env, cluster)))); err != nil {
			return err
		}
		return tx.DeleteEnvironment(ctx, r.Env)
	}
	return outcome{change: &change{rows: rows, saved: func() { r.log.Info("environment deleted") }}, stop: true}
}
