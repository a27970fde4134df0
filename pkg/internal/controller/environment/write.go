package environment

import (
	"context"
	"reflect"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// writeNodes has the drivers carry out the decision's writes, and stores what became of each.
func (r *reconcile) writeNodes(ctx context.Context) (outcome, error) {
	target, err := r.removalTarget(ctx)
	if err != nil {
		return proceed, err
	}
	next, writes := r.guard(ctx)
	if next, err = r.prepareDelivery(ctx, target, next, writes); err != nil {
		return proceed, err
	}
	result := Result{Backoff: len(writes) < len(r.decided.Decision.Writes)}
	for _, e := range writes {
		// A cluster cannot check the lease, and a server that thaws has not noticed its loss yet.
		if r.Lease.Lapsed() {
			return proceed, store.ErrNotHolder
		}
		r.forgetFailedInstalls(ctx, e)
		written := r.Drivers[e.Kind].Write(ctx, target, e)
		next.Inventory[e.ID] = written
		result = result.merge(resultOfWrite(e, written))
		if written.Refusal == nil {
			r.log.Debug("written", "node", e.ID, "action", e.Pending)
		} else if !reflect.DeepEqual(written.Refusal, e.Refusal) {
			r.log.Debug("not written", "node", e.ID, "action", e.Pending, "reason", written.Refusal.Message)
		}
	}
	return outcome{Result: result, change: &change{next: &next}}, nil
}

// resultOfWrite requeues at once for news. Of refusals that are faults only the first is: messages that differ each time must not spin.
func resultOfWrite(before, after engine.Entry) Result {
	if after.Refusal == nil {
		return Result{Requeue: true}
	}
	waits := after.Refusal.Status == engine.Working
	return Result{Requeue: before.Refusal == nil || waits && !reflect.DeepEqual(before.Refusal, after.Refusal), Backoff: !waits}
}

// prepareDelivery tells the delivery of the writes to come, and adds its news to next.
func (r *reconcile) prepareDelivery(
	ctx context.Context, target driver.Target, next snapshot.Snapshot, writes []engine.Entry,
) (snapshot.Snapshot, error) {
	objects := slices.DeleteFunc(slices.Clone(writes), func(e engine.Entry) bool { return e.Kind != nodekind.Object })
	news, err := r.Objects.Delivery.Prepare(ctx, target, r.Inventory.Of(nodekind.Object), objects)
	if err != nil {
		return next, err
	}
	next.Env.Status.Warning = news.Warning
	next.Env.Status.Cause = news.Cause
	if news.Cause != "" && news.Cause != r.Env.Status.Cause {
		r.log.Warn("delivery is held up", "error", news.Cause)
	}
	// What is found after a restart is only some commit that has the revision.
	if news.Commit != "" && (len(objects) > 0 || r.Revision.Commit == "") {
		next.Revision.Commit = news.Commit
	}
	return next, nil
}

// removalTarget is the environment, with what its removals must leave.
func (r *reconcile) removalTarget(ctx context.Context) (t driver.Target, err error) {
	t = r.Target()
	t.Spared = map[engine.ID]contents.Spared{}
	for _, e := range r.decided.Decision.Writes {
		if e.Removing && contents.IsRelease(e.ID) {
			t.Spared[e.ID] = r.decided.Spared(e)
		}
		if e.Removing && e.ID.Kind() == "Namespace" {
			t.Guests, err = r.HasGuests(ctx)
		}
	}
	return t, err
}

// retrySecretReaders has the nodes that read stored secrets do so again, if one of those has changed.
func (r *reconcile) retrySecretReaders(context.Context) (outcome, error) {
	if r.Env.Status.SecretsSynced.Equal(r.Env.SecretsChanged) || r.Env.Suspended() {
		return proceed, nil
	}
	next := r.Snapshot
	next.Inventory = r.Inventory.Retrying(func(e engine.Entry) bool { return len(render.Reads(e.Node)) > 0 })
	next.Env.Status.SecretsSynced = r.Env.SecretsChanged
	return saving(next), nil
}
