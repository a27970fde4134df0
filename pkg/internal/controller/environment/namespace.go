package environment

import (
	"context"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// readNamespace finds the namespace, and whether it is ours. The cache is believed only when it says that all is well.
func (r *reconcile) readNamespace(ctx context.Context) (_ outcome, err error) {
	for _, from := range []client.Reader{r.Objects.Cache, r.Objects.Live} {
		if r.namespace, err = driver.Namespace(ctx, from, r.Env.Namespace); err != nil {
			return proceed, err
		}
		if r.conflict, err = r.Conflict(ctx, r.namespace); err != nil || r.namespace != nil && r.conflict == "" {
			break
		}
	}
	return proceed, err
}

// recordAdoption stores what an administrator has agreed to, if the namespace still has the owner that they were shown.
func (r *reconcile) recordAdoption(ctx context.Context) (_ outcome, err error) {
	if r.Env.Adopting == "" {
		return proceed, nil
	}
	if r.namespace, err = driver.Namespace(ctx, r.Objects.Live, r.Env.Namespace); err != nil {
		return r.adoptionEnded(ctx, err)
	}
	if driver.Owner(r.namespace) != r.Env.Adopting {
		return r.adoptionEnded(ctx, nil)
	}
	all := driver.Fresh{}
	for id := range r.Inventory {
		all[id] = true
	}
	observations, err := r.observeNodes(ctx, all)
	if err != nil {
		return r.adoptionEnded(ctx, err)
	}
	next := withConflict(r.Snapshot, "", "")
	next.Inventory = r.Inventory.Adopting(observations)
	handover.Status.Set(&next.Env.Status.Features, handover.Status.Get(r.Features()).With(handover.Consented.Get(r.Env.Features)))
	return outcome{change: &change{next: &next, checkLease: true}}, nil
}

// finishAdoption marks the namespace as ours.
func (r *reconcile) finishAdoption(ctx context.Context) (outcome, error) {
	if r.Env.Adopting == "" {
		return proceed, nil
	}
	r.log.Info("adopting the namespace")
	return r.adoptionEnded(ctx, r.Objects.MarkNamespace(ctx, r.Target(), r.namespace))
}

// adoptionEnded uses up the consent, unless err may pass. A refusal by the cluster fails the revision.
func (r *reconcile) adoptionEnded(ctx context.Context, err error) (outcome, error) {
	c := change{rows: func(tx *store.Tx) error { return tx.SetAdopting(ctx, r.Env, "", nil) }}
	if denied(err) {
		c.next = new(r.Failed(fmt.Sprintf("cannot adopt namespace %s: %v", r.Env.Namespace, err)))
	} else if err != nil {
		return proceed, err
	}
	return startingOver(c), nil
}

// stopAtConflict leaves a namespace that is not ours alone, and says so.
func (r *reconcile) stopAtConflict(ctx context.Context) (outcome, error) {
	if r.conflict == "" {
		return proceed, nil
	}
	// Nothing is left to delete if another environment has adopted the namespace,
	// or if it is one that stays and the teardown's last write has unmarked it.
	mark := driver.MarkOf(r.namespace)
	adopted := mark.Complete() && !mark.SameEnvironment(r.Mark())
	_, listed := r.Inventory[engine.ID("Namespace/"+r.namespace.Name)]
	if r.Env.Deleting() && (adopted || listed && len(r.Inventory) == 1) {
		return r.deleteRecord(ctx), nil
	}
	return stopping(r.disown(r.Snapshot, r.conflict, phrase.Command(r.Env.Tenant, "adopt", r.Env.Name))), nil
}

// disown stops acting for the environment until a user runs the command, and returns s as failed for that reason.
func (r *reconcile) disown(s snapshot.Snapshot, reason, command string) snapshot.Snapshot {
	r.Objects.Delivery.Disown(r.Target())
	r.Pollers.Stop(r.Env.Namespace)
	// What was last seen there may no longer be ours.
	s.Env.Status.Report = engine.Report{}
	hosts.Status.Set(&s.Env.Status.Features, nil)
	message := reason + "; nothing is changed there until you run: " + command
	return withConflict(s, reason, message).Failed(message)
}

func withConflict(s snapshot.Snapshot, reason, message string) snapshot.Snapshot {
	s.Env.Status.ConflictReason = reason
	s.Env.Status.Conflict = message
	return s
}

// markNamespace creates the namespace, or notes the revision on it, before anything is written there.
// Unless that only lost a race, its error is shown as that of each write.
func (r *reconcile) markNamespace(ctx context.Context) (outcome, error) {
	writes := r.decided.Decision.Writes
	unguarded := !r.Env.Suspended() && delivery.Unguarded(r.Plan, r.namespace)
	if len(writes) == 0 && !unguarded || r.Env.Deleting() {
		return proceed, nil
	}
	err := r.Objects.MarkNamespace(ctx, r.Target(), r.namespace)
	if err == nil || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return proceed, err
	}
	next := r.Snapshot
	next.Inventory = maps.Clone(r.Inventory)
	for _, e := range writes {
		next.Inventory[e.ID] = e.Refused(driver.Refusal(err))
	}
	return saving(next), err
}

func denied(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) }
