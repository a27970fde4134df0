package environment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/why"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// findingsTimeout limits the gathering of evidence, which a verdict waits for.
const findingsTimeout = 1500 * time.Millisecond

// findingsFor returns the findings to store if next brings a bad verdict. Later, a rollback may have removed the evidence.
func (r *reconcile) findingsFor(ctx context.Context, next snapshot.Snapshot) []v1alpha1.Diagnosis {
	phase := next.State.Phase
	if phase == r.State.Phase || phase != v1alpha1.PhaseFailed && phase != v1alpha1.PhaseTimedOut {
		return nil
	}
	return why.Diagnoses(next.Findings(ctx, r.Objects.Accounts, findingsTimeout))
}

// saveFindings stores what is wrong with an unfinished revision that is about to be rolled back, which removes the evidence.
func (r *reconcile) saveFindings(ctx context.Context) (outcome, error) {
	if !r.Env.HasWaitingRequest() || r.Connection == nil || !r.Progressing() || r.Revision.UndoneBy != r.Env.Processed+1 {
		return proceed, nil
	}
	findings := slices.DeleteFunc(why.Diagnoses(r.Findings(ctx, r.Objects.Accounts, findingsTimeout)), func(d v1alpha1.Diagnosis) bool {
		return d.Reason == v1alpha1.ReasonPending
	})
	rows := func(tx *store.Tx) error { return tx.SetFindings(ctx, r.Env, r.Revision.Number, findings) }
	return outcome{change: &change{rows: rows}}, nil
}

func verdictEvent(env store.Environment, number int, phase v1alpha1.Phase) store.Event {
	return env.Event(actor, "conclude", fmt.Sprintf("revision %d is %s", number, phase))
}

// logVerdict counts and logs one. It leaves out Flux's message, which can quote a chart's values.
func (r *reconcile) logVerdict(revision store.Revision, phase v1alpha1.Phase) {
	took := time.Since(revision.StartedAt()).Round(time.Millisecond)
	r.Concluded(phase, took)
	r.log.Info("revision concluded", "revision", revision.Number, "phase", phase, "duration", took)
}
