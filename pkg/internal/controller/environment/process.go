package environment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// processRequest deals with the oldest waiting request. It freezes the plan and makes that the active
// revision, or rejects the request if it cannot be rendered: what runs is then left running.
func (r *reconcile) processRequest(ctx context.Context) (outcome, error) {
	if !r.Env.HasWaitingRequest() {
		return proceed, nil
	}
	req, err := r.readRequest(ctx, r.Env.Processed+1)
	if err != nil {
		return proceed, err
	}
	if req.Held {
		// It has ended without passing the gate.
		return startingOver(change{rows: func(tx *store.Tx) error { return tx.SetProcessed(ctx, r.Env, req.Number) }}), nil
	}
	inherited := req.Pins
	if req.Pins, err = r.finalPins(ctx, req); err != nil {
		return proceed, err
	}
	plan, err := r.render(ctx, req)
	if rejection, ok := errors.AsType[*rejectedError](err); ok {
		return startingOver(r.rejecting(ctx, req.Revision, rejection.message)), nil
	} else if err != nil {
		return proceed, err
	}
	return startingOver(r.activating(ctx, req, inherited, plan)), nil
}

// rejectedError fails a revision. Any other error of rendering is temporary, and is tried again.
type rejectedError struct {
	message string
	// needsConsent is set if the plan would lose something.
	needsConsent bool
}

func (e *rejectedError) Error() string { return e.message }

// render gives a request's plan. It repeats the service's checks, because the inventory and the contents
// can have grown since, and because the reconciler's own requests have not met them.
func (r *reconcile) render(ctx context.Context, req request) (plan engine.Plan, err error) {
	if slices.ContainsFunc(req.Pins, v1alpha1.Pin.IsConfig) {
		req.inputs.Answers, err = store.Read(ctx, r.Store, func(tx *store.Tx) (map[string]artifact.Answer, error) {
			return tx.Answers(ctx, r.Env.Tenant, r.Env.Name, req.Pins)
		})
		if err != nil {
			return plan, err
		}
	}
	if plan, err = resolve.Plan(req.Revision, req.inputs); err != nil {
		return plan, &rejectedError{message: err.Error()}
	}
	if problems := render.Oversized(plan, r.Inventory); len(problems) > 0 && req.Restores == 0 {
		return plan, &rejectedError{message: strings.Join(problems, "\n")}
	}
	if req.Sparing {
		plan = plan.Sparing(r.Inventory)
	} else {
		plan = plan.SparingOnly(req.Spares, r.Inventory)
	}
	plan = plan.Limiting(nodekind.CloudFormation, r.StackTimeout)
	losses := r.Contents.Losses(plan, r.Inventory)
	if !req.AllowReplace {
		ledger := leftover.LedgerStatus.Get(r.Features())
		losses = append(ledger.Losses(plan, r.Inventory, engine.Protection(req.Protected)), losses...)
	}
	if refusal := lacksConsent(r.Env, req.Revision, losses); refusal != "" {
		return plan, &rejectedError{message: refusal, needsConsent: true}
	}
	return plan, r.checkExposures(ctx, req, plan)
}

// lacksConsent words the refusal of those losses that were not shown to whoever gave a revision its consent.
func lacksConsent(env store.Environment, revision store.Revision, losses engine.Losses) string {
	_, messages := losses.Except(revision.Consent).Split()
	if len(messages) == 0 || revision.Sparing {
		return ""
	}
	command := "retry " + env.Name
	if revision.Restores != 0 {
		command = fmt.Sprintf("rollback %s --to %d", env.Name, revision.Restores)
	}
	return fmt.Sprintf("%s; if that is meant, run: %s", strings.Join(messages, "; "),
		phrase.Command(env.Tenant, command, "--allow-replace"))
}

// checkExposures rejects a plan that would commit a secret to Git.
func (r *reconcile) checkExposures(ctx context.Context, req request, plan engine.Plan) error {
	cluster, err := resolve.Cluster(req.inputs.Cluster)
	if err != nil || cluster.Spec.Git == nil {
		return err
	}
	found, err := store.Read(ctx, r.Store, func(tx *store.Tx) ([]resolve.Exposure, error) {
		return resolve.Exposures(ctx, tx, r.Env, plan, req.inputs)
	})
	if err != nil || len(found) == 0 {
		return err
	}
	e := found[0]
	message := fmt.Sprintf("%s: %.300s: holds %s, which would be committed to Git; %s", e.Object, e.Field(), e.Kind, e.Remedy())
	return &rejectedError{message: message}
}

func (r *reconcile) activating(ctx context.Context, req request, inherited []v1alpha1.Pin, plan engine.Plan) change {
	rows := func(tx *store.Tx) error {
		if !slices.Equal(inherited, req.Pins) {
			if err := tx.Pin(ctx, r.Env, req.Number, req.Pins, plan); err != nil {
				return err
			}
		}
		if err := tx.Activate(ctx, r.Env, req.Number, plan, time.Now()); err != nil {
			return err
		}
		if err := tx.SetInventory(ctx, r.Env, r.Inventory, r.Inventory.Retaining(plan)); err != nil {
			return err
		}
		return tx.SetProcessed(ctx, r.Env, req.Number)
	}
	return change{rows: rows, saved: func() {
		if r.Progressing() {
			r.logVerdict(r.Revision, v1alpha1.PhaseSuperseded)
		}
		r.log.Info("revision started", "revision", req.Number)
	}}
}

func (r *reconcile) rejecting(ctx context.Context, revision store.Revision, message string) change {
	state := engine.State{}.Concluded(v1alpha1.PhaseFailed, message, time.Now())
	rows := func(tx *store.Tx) error {
		if err := tx.SetProcessed(ctx, r.Env, revision.Number); err != nil {
			return err
		}
		if err := tx.SetState(ctx, r.Env, revision.Number, state); err != nil {
			return err
		}
		if err := r.announceVerdict(ctx, tx, revision, engine.State{}, state); err != nil {
			return err
		}
		return tx.Record(ctx, verdictEvent(r.Env, revision.Number, state.Phase))
	}
	return change{rows: rows, saved: func() { r.logVerdict(revision, state.Phase) }}
}
