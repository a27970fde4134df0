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
func (p *pass) failure(ctx context.Context, failed request, decision engine.Decision) aside.Failure {
	var culprits, messages []string
	for _, c := range decision.Report.Components {
		if c.Phase == v1alpha1.PhaseFailed || c.Phase == v1alpha1.PhaseTimedOut {
			culprits, messages = append(culprits, c.Name), append(messages, c.Message)
		}
	}
	// What a release reads is a part of it.
	culprits = p.plan.WithProducers(culprits, p.observed)
	return aside.Failure{
		Guessed: failed.Cause == v1alpha1.CauseRollback,
		Failed: func(d aside.Documents) string {
			r := failed.having(d)
			resolved, _ := resolve.Model(r.Revision, r.inputs)
			if resolved == nil {
				return ""
			}
			resolved.Components = slices.DeleteFunc(resolved.Components, func(c model.Component) bool { return !slices.Contains(culprits, c.Name) })
			spec, _ := json.Marshal([]any{resolved, resolved.Needs(d.Pins)}) // Everything in it came from JSON.
			return string(spec)
		},
		Evidence: func() string {
			for _, finding := range p.inquest(ctx, p.after(decision)) {
				messages = append(messages, finding.Summary, fmt.Sprint(finding.Evidence))
			}
			return fmt.Sprint(messages)
		},
	}
}

// having returns r with other documents.
func (r request) having(d aside.Documents) request {
	r.inputs.Environment, r.inputs.Stack = d.Environment, d.Stack
	r.StackVersion, r.OwnStack, r.Pins = d.StackVersion, d.OwnStack, d.Pins
	return r
}

// inPart returns the rollback that goes on with rest, the changes that are not to blame for the failed revision.
// It has their consent, and spares what the others have installed. It is judged like any revision, and so can be rolled back itself.
func (p *pass) inPart(ctx context.Context, tx *store.Tx, failed request, rest aside.Documents) (*request, error) {
	r := failed.having(rest).again(v1alpha1.CauseRollback, actor)
	r.AllowReplace, r.Consent = failed.AllowReplace, failed.Consent
	resolved, err := resolve.Model(r.Revision, r.inputs)
	if err != nil {
		return nil, err
	}
	r.Pins, r.inputs.Releases, r.inputs.Lendable = resolved.Needs(r.Pins), render.HelmReleases(resolved), &resolved.Lendable
	answers, err := tx.Answers(ctx, p.env.Tenant, p.env.Name, r.Pins)
	if err != nil {
		return nil, err
	}
	// A plan that cannot be made fails that revision, which tells why.
	if plan, fault := render.Pinned(resolved, r.Pins, answers); fault == nil {
		r.Spares = plan.Costs(p.inventory, p.plan)
	}
	return r, nil
}
