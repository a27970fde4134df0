package environment

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/why"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// How long evidence is gathered for a verdict, which waits for it, and for a person.
const (
	verdictPatience = 1500 * time.Millisecond
	askingPatience  = 10 * time.Second
)

// Findings says what is wrong with an environment's active revision now. It only reads, and so needs no lease.
func (c *Controller) Findings(ctx context.Context, env store.Environment) ([]v1alpha1.Diagnosis, error) {
	r, err := load(ctx, c.store, env.Cluster, env.Namespace)
	// The namespace may have passed to another environment since the caller looked.
	if err != nil || r.env.UID != env.UID {
		return nil, err
	}
	live, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, err
	}
	return r.findings(ctx, live, askingPatience), nil
}

// inquest returns the findings to store if next brings a bad verdict. Later, a rollback may have removed the evidence.
func (p *pass) inquest(ctx context.Context, next record) []v1alpha1.Diagnosis {
	phase := next.state.Phase
	if phase == p.state.Phase || phase != v1alpha1.PhaseFailed && phase != v1alpha1.PhaseTimedOut {
		return nil
	}
	return next.findings(ctx, p.objects.Live, verdictPatience)
}

func (r record) findings(ctx context.Context, live client.Reader, patience time.Duration) []v1alpha1.Diagnosis {
	// What runs in a namespace that is not ours is not ours to show.
	if r.env.Status.Conflict != "" {
		return nil
	}
	subject := why.Subject{
		Namespace: r.env.Namespace, Revision: r.revision.Number, Committed: r.revision.Commit != "", Report: r.env.Status.Report,
	}
	if !r.env.Deleting() {
		subject.Plan, subject.State, subject.Inventory = r.plan, r.state, r.inventory
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return why.Find(ctx, live, subject)
}
