package engine_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestReadyWaitsForTheContents(t *testing.T) {
	plan := []engine.Node{release("db", "1"), release("api", "1", "db")}
	s := begin(t, plan...)
	s.does("apply db")
	s.ready("db")
	s.objects["db"].starting = true
	s.does(nothing)
	s.shows("db Progressing Pods start", "api Waiting waiting for db")

	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "db timed out: Pods start")

	// The next revision does not inherit a Ready that was never given.
	s.revise(plan...)
	s.does(nothing)
	s.objects["db"].starting = false
	s.does("apply api")
}

func TestNoWaitTakesTheDriversWord(t *testing.T) {
	db := release("db", "1")
	db.NoWait = true
	s := begin(t, db, release("api", "1", "db"))
	s.does("apply db")
	s.ready("db")
	s.objects["db"].starting = true
	s.does("apply api")
	s.ready("api")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthUnknown)
	s.objects["db"].starting = false
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthHealthy)
}

func TestTroubleOfAnUnchangedComponentHoldsUpNoChange(t *testing.T) {
	s := running(t, release("db", "1"), release("api", "1", "db"))
	s.objects["db"].lost = true
	s.revise(release("db", "1"), release("api", "2", "db"))
	s.does("apply api")
	s.ready("api")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthDegraded)
}

func TestARepairRedoesWhatIsDamagedInOrder(t *testing.T) {
	plan := []engine.Node{release("db", "1"), release("api", "1", "db"), release("web", "1")}
	s := running(t, plan...)
	s.objects["db"].lost = true
	s.objects["api"].lost = true
	s.revise(plan...)
	s.in.Revision.UserRetry = true
	s.does("redo db")
	s.ready("db")
	s.objects["db"].starting = true
	s.does(nothing)
	s.objects["db"].starting = false
	s.does("redo api")
	s.ready("api")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthHealthy)
}

func TestARepairThatMendsNothingFails(t *testing.T) {
	s := running(t, release("api", "1"))
	s.objects["api"].lost = true
	s.revise(release("api", "1"))
	s.in.Revision.UserRetry = true
	s.does("redo api")
	s.ready("api")
	s.objects["api"].lost = true
	s.does(nothing)
	s.wait(engine.FailureGrace)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "api failed: missing")
}

func TestARepairFailsOnDamageThatWouldNotHoldUpARelease(t *testing.T) {
	s := running(t, release("api", "1"))
	stopped := func() {
		o := s.observe("api")
		o.Fresh = true
		o.Degraded = "stopped"
		o.Repairable = "stopped"
		s.cached["api"] = o
	}
	s.revise(release("api", "1"))
	s.in.Revision.UserRetry = true
	stopped()
	s.does("redo api")
	s.ready("api")
	stopped()
	s.does(nothing)
	s.wait(engine.FailureGrace)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "api failed: stopped")
}
