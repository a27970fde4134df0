// Package why finds the root cause of what keeps an environment from being ready and healthy.
//
// It has two halves. gather reads facts from the API server, and explain, which is pure, follows them from a node to its
// contents, their Pods and their events. What those say is matched against the rules, which are the tables in rules_*.go.
// A cause is named only on evidence that belongs to the present spec; otherwise the evidence stands alone.
package why

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
)

// Subject is an environment at its active revision. One that is being deleted has no Plan and no State.
type Subject struct {
	tree.Scope
	Tenant, Name string
	Revision     int
	// RequestedAt is that of the revision, or of the deletion.
	RequestedAt time.Time
	// Committed is set if the revision is on a branch, from where Flux has to bring it in.
	Committed bool
	// Late is set once the revision or the deletion has run out of time.
	Late bool

	Plan      engine.Plan
	State     engine.State
	Inventory engine.Inventory
	Report    engine.Report
}

// Finding is a diagnosis with the node that it starts from, if there is one.
type Finding struct {
	v1alpha1.Diagnosis
	Node engine.ID
	// Pod is set if the cause is that of one Pod, and its successor may do better.
	Pod string
	// CutShort is set if time ran out before all was read.
	CutShort bool
}

// Find says what is wrong with s. It never fails: what is refused, or not read when ctx ends, is noted in the findings.
func Find(ctx context.Context, s Subject) []Finding {
	findings := explain(s, gather(ctx, s), time.Now().UTC())
	for i := range findings {
		findings[i].CutShort = ctx.Err() != nil
	}
	return findings
}

// Diagnoses leaves out the nodes.
func Diagnoses(findings []Finding) (diagnoses []v1alpha1.Diagnosis) {
	for _, f := range findings {
		diagnoses = append(diagnoses, f.Diagnosis)
	}
	return diagnoses
}
