package engine_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

const waiting = "waiting for environment certs, which is Degraded"

func precondition() engine.Node {
	n := source("certs")
	n.Kind = nodekind.Requirement
	n.Stage = engine.StagePrecondition
	return n
}

func TestARequirementGatesEachRevisionOnce(t *testing.T) {
	s := begin(t, access("home"), precondition(), release("api", "1"))
	s.does("apply home")
	s.ready("home")
	s.does("apply certs")
	s.end("certs", engine.Working, waiting)
	s.does(nothing)
	s.shows("api Waiting " + waiting)
	if got := s.last.Report.Notice; got != waiting {
		t.Errorf("the notice is %q", got)
	}
	s.ready("certs")
	s.does("apply api")

	s.end("certs", engine.Working, waiting)
	s.ready("api")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthHealthy)

	s.revise(access("home"), precondition(), release("api", "2"))
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthHealthy)

	s.in.Revision.Rollback = true
	s.does("apply api")
}

func TestTimeSpentWaitingIsNotTheRevisionsFault(t *testing.T) {
	s := running(t, precondition(), release("api", "1"))
	s.end("certs", engine.Working, waiting)
	s.revise(precondition(), release("api", "2"))
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "certs timed out: "+waiting)
	s.shows("api Blocked blocked by certs")
	if s.last.AtFault {
		t.Error("it is to be rolled back")
	}

	s.decide = engine.Teardown
	s.does("remove api")
}
