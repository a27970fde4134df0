package engine_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestAShortfallIsAFaultOnlyOnceItLasts(t *testing.T) {
	s := running(t, release("api", "1"))
	s.objects["api"].starting = true
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthHealthy)
	s.shows("api Ready Pods start")

	s.wait(engine.ShortfallGrace - time.Second)
	s.revise(release("api", "1"))
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthHealthy)
	s.wantWake(time.Second)

	s.wait(time.Second)
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthDegraded)

	s.objects["api"].starting = false
	s.does(nothing)
	s.objects["api"].starting = true
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthHealthy)
}

func TestPodsThatFailAndStartByTurnsStayDegraded(t *testing.T) {
	s := running(t, release("api", "1"))
	s.objects["api"].starting = true
	for _, unwell := range []string{"it crashes", "", "it crashes", ""} {
		s.objects["api"].unwell = unwell
		s.does(nothing)
		s.wantHealth(v1alpha1.HealthDegraded)
	}
}

func TestARollingRestartIsNoFaultWhileItsPodsAreYoung(t *testing.T) {
	s := running(t, release("api", "1"))
	s.objects["api"].starting = true
	for range 3 {
		o := s.observe("api")
		o.Starting = s.in.Now.Add(-time.Second)
		s.cached["api"] = o
		s.does(nothing)
		s.wantHealth(v1alpha1.HealthHealthy)
		s.wait(engine.ShortfallGrace / 2)
	}
	// One look at which no Pod accounts for it does not make it an old shortfall.
	delete(s.cached, "api")
	s.wait(time.Second * 40)
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthHealthy)
}

func TestAReleaseThatFluxTakesBackIsDegraded(t *testing.T) {
	for verdict, after := range map[engine.Status]time.Duration{engine.Stalled: 0,
		engine.Failing: 0, engine.Unready: engine.ShortfallGrace} {
		s := running(t, release("api", "1"))
		s.end("api", verdict, "it went wrong")
		s.does(nothing)
		if after > 0 {
			s.wantHealth(v1alpha1.HealthHealthy)
			s.wait(after)
		}
		s.objects["api"].verdict = engine.Working
		s.does(nothing)
		s.wantHealth(v1alpha1.HealthDegraded)
		s.ready("api")
		s.does(nothing)
		s.wantHealth(v1alpha1.HealthHealthy)
	}
}

func TestWhatCannotBeSeenIsNotHealthy(t *testing.T) {
	s := running(t, release("api", "1"))
	o := s.observe("api")
	o.Unreadable = "Secret/a cannot be read"
	s.cached["api"] = o
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthUnknown)
	s.shows("api Ready Secret/a cannot be read")
}

func TestPodsOfASupersededRevisionAreStillStarting(t *testing.T) {
	s := running(t, release("db", "1"), release("api", "1", "db"))
	s.revise(release("db", "1"), release("api", "2", "db"))
	s.does("apply api")
	s.objects["api"].starting = true
	s.revise(release("db", "2"), release("api", "2", "db"))
	s.does("apply db")
	s.wantHealth(v1alpha1.HealthUnknown)
	s.wait(engine.ShortfallGrace)
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthDegraded)
}
