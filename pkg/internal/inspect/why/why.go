// Package why finds the root cause of what keeps an environment from being ready and healthy.
//
// It has two halves. gather reads facts from the API server, and explain, which is
// pure, follows them from component to Flux object, workload, Pod and event. A cause
// is named only on evidence that belongs to the present spec; otherwise the evidence stands alone.
package why

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// mostSuspects bounds the reads, and what is stored.
const mostSuspects = 20

// Subject is an environment at its active revision.
type Subject struct {
	Namespace string
	Revision  int
	// Committed is set if the revision is on a branch, from where Flux has to bring it in.
	Committed bool

	Plan      engine.Plan
	State     engine.State
	Inventory engine.Inventory
	Report    engine.Report
}

// Find says what is wrong with s. It never fails: what is refused, or not read when ctx ends, is noted in the findings.
func Find(ctx context.Context, live client.Reader, s Subject) []v1alpha1.Diagnosis {
	return explain(s, gather(ctx, live, s), time.Now().UTC())
}

// suspect is a node that may be at fault.
type suspect struct {
	engine.Entry
	engine.Progress
	// degraded is set if its component's workloads are not running as they should.
	degraded bool
	// left is set if a rollback has left it running. It may be what makes the environment Degraded.
	left bool
}

// settled reports whether the revision waits for nothing from it.
func (s suspect) settled() bool { return s.left || !s.ReadyAt.IsZero() }

// suspects lists the nodes that have failed, then those under way, then those that are
// ready but Degraded. A node that waits its turn runs an earlier spec, and is left out.
func (s Subject) suspects() []suspect {
	var failed, underWay, degraded []suspect
	for _, n := range s.Plan.Nodes {
		progress, delivered := s.State.Nodes[n.ID]
		if !delivered {
			continue
		}
		one := suspect{Entry: s.Inventory[n.ID], Progress: progress, degraded: s.component(n.Component).Health == v1alpha1.HealthDegraded}
		switch {
		case one.Failure != "":
			failed = append(failed, one)
		case !one.settled():
			underWay = append(underWay, one)
		case one.degraded:
			degraded = append(degraded, one)
		}
	}
	for _, n := range s.Plan.LeftRunning {
		if e := s.Inventory[n.ID]; e.Component != "" && s.Report.Health == v1alpha1.HealthDegraded {
			degraded = append(degraded, suspect{Entry: e, left: true})
		}
	}
	all := slices.Concat(failed, underWay, degraded)
	return all[:min(len(all), mostSuspects)]
}

func (s Subject) component(name string) v1alpha1.ComponentStatus {
	for _, c := range s.Report.Components {
		if c.Name == name {
			return c
		}
	}
	return v1alpha1.ComponentStatus{}
}

// components names a node's own component, or those that read it if it is a source.
func (s Subject) components(of engine.Node) (names []string) {
	if of.Component != "" {
		return []string{of.Component}
	}
	sources := map[engine.ID]bool{of.ID: of.Stage == engine.StageSource}
	for _, n := range s.Plan.Nodes {
		switch {
		case !slices.ContainsFunc(n.After, func(id engine.ID) bool { return sources[id] }):
		case n.Component == "":
			sources[n.ID] = true
		case !slices.Contains(names, n.Component):
			names = append(names, n.Component)
		}
	}
	return names
}
