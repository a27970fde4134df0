package environment

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// limitEarlierHooks gives the hooks that the revision waits behind no more time than their own revision had.
// Where that fails, the wait still ends with Flux's own timeout.
func (r *reconcile) limitEarlierHooks(ctx context.Context) (outcome, error) {
	behind := r.State.Behind()
	if len(behind) == 0 || r.Env.Deleting() {
		return proceed, nil
	}
	limit, err := r.longestTimeout(ctx)
	if err != nil || limit == 0 {
		return proceed, err
	}
	for id, wait := range behind {
		if limit >= wait.Timeout || r.Lease.Lapsed() {
			continue
		}
		if err := r.Objects.LimitHooks(ctx, r.Target(), r.Inventory[id], limit); err != nil {
			r.log.Warn("cannot limit the hooks of an earlier attempt", "node", id, "error", err)
		}
	}
	return proceed, nil
}

// longestTimeout is that of the revisions since the last ready one, any of which may have begun an attempt that still runs.
func (r *reconcile) longestTimeout(ctx context.Context) (longest time.Duration, err error) {
	err = r.Store.View(ctx, func(tx *store.Tx) error {
		for number := r.Revision.Number - 1; number > 0; number-- {
			before, err := tx.Revision(ctx, r.Env, number)
			if err != nil || longest > 0 && !before.ReadyAt.IsZero() {
				return err
			}
			longest = max(longest, before.Timeout().Round(time.Second))
		}
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return longest, err
}

// installing lists the objects of the first installs that a decision cuts short. Where that fails, only their workloads are known.
func (r *reconcile) installing(ctx context.Context, decision engine.Decision) map[engine.ID][]v1alpha1.Object {
	objects := map[engine.ID][]v1alpha1.Object{}
	for _, write := range decision.Writes {
		if seen := r.observed.nodes[write.ID]; write.Removing || !seen.NeverDeployed || seen.Status != engine.Working {
			continue
		}
		var err error
		if objects[write.ID], err = r.Objects.Installing(ctx, r.Target(), write.ID); err != nil {
			r.log.Warn("cannot read what an install has made", "node", write.ID, "error", err)
		}
	}
	return objects
}

// forgetFailedInstalls comes before a Secret is written. Flux then tries the releases that read it, and would upgrade a failed install.
func (r *reconcile) forgetFailedInstalls(ctx context.Context, write engine.Entry) {
	// What an ExternalSecret is about to read cannot be told.
	secret := r.observed.nodes[write.ID]
	unchanged := write.ID.Kind() == "Secret" && secret.Presence == engine.Intact && secret.Digest == write.Digest
	if write.Kind != nodekind.Secret || write.Removing || unchanged {
		return
	}
	for id, e := range r.Inventory {
		if !slices.Contains(e.Producers, write.ID) || !r.observed.nodes[id].NeverDeployed || e.Removing {
			continue
		}
		if err := r.Objects.ForgetInstall(ctx, r.Target(), e); err != nil {
			r.log.Warn("cannot have a failed install tried again as one", "node", id, "error", err)
		}
	}
}
