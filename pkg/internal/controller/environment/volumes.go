package environment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// protectClaims annotates the volume claims so that Flux and Helm leave them, and notes in o where that fails.
func (r *reconcile) protectClaims(ctx context.Context, o *observed) {
	protect := func(claims []contents.Held) *engine.Refusal {
		for _, claim := range claims {
			if _, err := r.keeper().Keep(ctx, claim); err != nil {
				return unprotected("volume claim "+claim.Name+" cannot be protected", err)
			}
		}
		return nil
	}
	o.unprotectedInherited = protect(o.check.Inherited())
	if o.unprotectedInherited != nil {
		// The environment's rights may be only a moment old.
		o.unprotectedInherited.Status = engine.Unready
	}
	o.unprotected = cmp.Or(o.unprotected, protect(o.check.Exposed(o.check.Contents)))
}

// unprotected words a failure to look after data. It leaves out the cluster's answer, which can have an address.
func unprotected(what string, err error) *engine.Refusal {
	if denied(err) {
		return &engine.Refusal{
			Status:  engine.Stalled,
			Message: what + ", because the cluster refuses that; an admin finds a missing permission with: stackbridge check",
		}
	}
	return &engine.Refusal{Status: engine.Unready, Message: what + " just now; this is tried again"}
}

// blocker says why going on could lose a volume claim without consent. The request was checked, but against what was known then.
func (r *reconcile) blocker(ctx context.Context, in engine.Input) (*engine.Refusal, error) {
	if r.Env.Deleting() {
		return r.teardownBlocker(ctx)
	}
	if r.observed.unprotected != nil && in.Revision.Plan.Disturbs(in.Inventory) {
		return r.observed.unprotected, nil
	}
	if refusal := lacksConsent(r.Env, r.Revision, r.observed.check.Contents.Losses(in.Revision.Plan, in.Inventory)); refusal != "" {
		return &engine.Refusal{Status: engine.Stalled, Message: refusal}, nil
	}
	return r.observed.unprotectedInherited, nil
}

func (r *reconcile) teardownBlocker(ctx context.Context) (*engine.Refusal, error) {
	if r.Env.Deletion != store.KeepVolumes {
		return nil, nil
	}
	if r.observed.unprotected != nil {
		return r.observed.unprotected, nil
	}
	teardown, err := r.Teardown(ctx, r.namespace)
	lost := r.observed.check.Contents.Lost(teardown, r.observed.check.Live)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	wayOut := "run: " + phrase.Command(r.Env.Tenant, "delete environment", r.Env.Name, "--delete-volumes")
	if r.Env.Manager == v1alpha1.ManagerKubernetes {
		wayOut = "set spec.volumes to delete on its resource, and delete that"
	}
	message := fmt.Sprintf("the deletion waits, because it would delete %s; if that is meant, %s",
		contents.Describe(lost, r.Env.Namespace), wayOut)
	return &engine.Refusal{Status: engine.Stalled, Message: message}, nil
}

// needsFreshClaims reports whether a decision gives a verdict, or starts a write that can delete a claim.
// Neither may rest on a cache that lags.
func needsFreshClaims(s snapshot.Snapshot, decision engine.Decision) bool {
	takingOver := len(handover.Status.Get(s.Features())) > 0
	return decision.State.Phase != s.State.Phase || slices.ContainsFunc(decision.Writes, func(e engine.Entry) bool {
		was := s.Inventory[e.ID]
		starts := was.Pending != e.Pending || was.Digest != e.Digest
		return starts && (was.Receipt != "" || takingOver) && (contents.IsRelease(e.ID) || e.Removing && e.ID.Kind() == "Namespace")
	})
}
