package engine_test

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// withoutWaiting has one seed in five take the driver's word for its first release.
func (s *simulation) withoutWaiting(plan engine.Plan) engine.Plan {
	plan.Nodes = slices.Clone(plan.Nodes)
	if i := slices.IndexFunc(plan.Nodes, func(n engine.Node) bool { return n.Stage == engine.StageRelease }); i >= 0 {
		plan.Nodes[i].NoWait = s.seed%5 == 0
	}
	return plan
}

// run is what a release's contents do, whatever Flux says of it.
func (s *simulation) run(id engine.ID) {
	o := s.cluster.objects[id]
	if o == nil || o.Stage != engine.StageRelease {
		return
	}
	switch {
	case o.starting:
		o.starting = s.IntN(2) == 0 || s.fault(0.7)
	case o.verdict == engine.Working && s.cluster.succeeded[id] == "" || s.fault(0.03):
		o.starting = true
	case s.fault(0.02):
		s.log("%s loses an object", id)
		o.lost = true
	}
	if o.verdict == engine.Ready && !o.starting && !o.lost {
		s.cluster.ran[id] = s.cluster.succeeded[id]
	}
}

// checkHealth holds the report against the contents that the decision was shown.
func (s *simulation) checkHealth(in engine.Input, d engine.Decision) {
	for _, n := range in.Revision.Plan.Nodes {
		if o := s.cluster.objects[n.ID]; o != nil && o.lost && s.oracle.current[n.ID] && d.Report.Health == v1alpha1.HealthHealthy {
			s.fail("healthy, although %s has lost an object", n.ID)
		}
	}
}

func (s *simulation) checkRepaired() {
	for id, o := range s.cluster.objects {
		if o.lost {
			s.fail("the retry did not put back what %s had lost", id)
		}
	}
}
