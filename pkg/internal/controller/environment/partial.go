package environment

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// failure tells what a decision has found of the failed revision.
func (r *reconcile) failure(ctx context.Context, failed request, decision engine.Decision) aside.Failure {
	var culprits, messages []string
	for _, c := range decision.Report.Components {
		if c.Phase == v1alpha1.PhaseFailed || c.Phase == v1alpha1.PhaseTimedOut {
			culprits = append(culprits, c.Name)
			messages = append(messages, c.Message)
		}
	}
	// What a release reads is a part of it, and a check speaks of what it depends on.
	culprits = r.Plan.WithProducers(r.Plan.WithSubjects(culprits, r.observed.nodes), r.observed.nodes)
	return aside.Failure{
		Guessed: failed.Cause == v1alpha1.CauseRollback,
		Failed: func(d aside.Documents) string {
			req := failed.withDocuments(d)
			resolved, _ := resolve.Model(req.Revision, req.inputs)
			if resolved == nil {
				return ""
			}
			resolved.Components = slices.DeleteFunc(resolved.Components, func(c model.Component) bool {
				return !slices.Contains(culprits, c.Name)
			})
			spec, _ := json.Marshal([]any{resolved, resolved.PinsInUse(d.Pins)}) // Everything in it came from JSON.
			return string(spec)
		},
		Evidence: func() string {
			for _, finding := range r.findingsFor(ctx, withDecision(r.Snapshot, decision)) {
				messages = append(messages, finding.Summary, fmt.Sprint(finding.Evidence))
			}
			return fmt.Sprint(messages)
		},
	}
}

// withDocuments returns req with other documents.
func (req request) withDocuments(d aside.Documents) request {
	req.inputs.Environment = d.Environment
	req.inputs.Stack = d.Stack
	req.StackVersion = d.StackVersion
	req.OwnStack = d.OwnStack
	req.Pins = d.Pins
	return req
}

// partialRollback returns the rollback that goes on with rest, the changes that are not to blame for the failed revision.
// It has their consent, and spares what the others have installed. It is judged like any revision, and so can be rolled back itself.
func (r *reconcile) partialRollback(ctx context.Context, tx *store.Tx, failed request, rest aside.Documents) (*request, error) {
	req := failed.withDocuments(rest).again(v1alpha1.CauseRollback, actor)
	req.AllowReplace = failed.AllowReplace
	req.Consent = failed.Consent
	resolved, err := resolve.Model(req.Revision, req.inputs)
	if err != nil {
		return nil, err
	}
	req.Pins = resolved.PinsInUse(req.Pins)
	req.inputs.Releases = render.HelmReleases(resolved)
	req.inputs.Lendable = &resolved.Lendable
	answers, err := tx.Answers(ctx, r.Env.Tenant, r.Env.Name, req.Pins)
	if err != nil {
		return nil, err
	}
	// A plan that cannot be made fails that revision, which tells why.
	if plan, err := render.Pinned(resolved, req.Pins, answers); err == nil {
		req.Spares = plan.Costs(r.Inventory, r.Plan)
	}
	return req, nil
}
