package environment

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// reload restarts the workloads whose Secrets have changed. It comes before a pass's steps, so that the Pods
// which those make are known to be newer than the change. What the cluster refuses is shown, and holds up no step.
func (p *pass) reload(ctx context.Context) (sequel, error) {
	if p.env.Deleting() {
		return sequel{}, nil
	}
	in := reload.Input{
		State: p.env.Status.Reload, Secrets: reload.SecretVersions(p.plan, p.inventory, p.observed),
		Observed: p.observed, Plan: p.plan, Hold: p.reloadHold(), Wait: p.reloadWait, Now: time.Now().UTC().Truncate(time.Microsecond),
	}
	var problem string
	decision := reload.Decide(in)
	if decision.Look {
		var err error
		if in.Namespace, err = p.objects.Running(ctx, p.target(p.store), p.releases()); err != nil {
			problem = fmt.Sprintf("cannot read the workloads: %v", err)
		}
		decision = reload.Decide(in)
	}

	if len(decision.Due) > 0 {
		if err := p.saveReload(ctx, decision); err != nil {
			return sequel{}, err
		}
		decision.Made = nil
		for _, r := range decision.Due {
			if p.lease.Lapsed() {
				return sequel{}, store.ErrNotHolder
			}
			if err := p.objects.Restart(ctx, p.target(p.store), r); err != nil {
				problem = cmp.Or(problem, fmt.Sprintf("cannot restart %s: %v", r.Workload, err))
			}
		}
	}
	// The watch brings the pass that finds the stamps.
	next := sequel{at: decision.RequeueAt, refused: problem != ""}
	if decision.State.Problem = problem; same(p.env.Status.Reload, decision.State) {
		return next, nil
	}
	return next, p.saveReload(ctx, decision)
}

// reloadHold says what the environment as a whole makes restarts wait for.
func (r record) reloadHold() string {
	switch {
	case r.env.Suspension != nil:
		return "the environment to be resumed"
	case r.state.Phase == v1alpha1.PhaseProgressing:
		return fmt.Sprintf("the verdict on revision %d", r.revision.Number)
	}
	return ""
}

// releases returns what was seen of the components' objects that are staying.
func (p *pass) releases() map[engine.ID]engine.Observation {
	seen := map[engine.ID]engine.Observation{}
	for id, e := range p.inventory {
		if e.Kind == engine.KindObject && e.Component != "" && !e.Removing {
			seen[id] = p.observed[id]
		}
	}
	return seen
}

// saveReload stores a decision with its events, and so proves the lease.
func (p *pass) saveReload(ctx context.Context, decision reload.Decision) error {
	standing := p.env.Status
	standing.Reload = decision.State
	err := p.lease.Do(ctx, func(tx *store.Tx) error {
		for _, r := range decision.Made {
			detail := fmt.Sprintf("restarted %s for a change of %s", r.Workload, strings.Join(r.Secrets, ", "))
			if err := tx.Record(ctx, p.env.Event(actor, "reload", detail)); err != nil {
				return err
			}
		}
		return tx.SetStatus(ctx, p.env, standing)
	})
	if err == nil {
		p.env.Status = standing
	}
	return err
}
