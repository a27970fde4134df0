package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestAMissingChartFailsBeforeAnythingRunningIsTouched(t *testing.T) {
	s := running(t, source("chart-1"), release("app", "1", "chart-1"), release("db", "1", "chart-1"))
	s.revise(source("chart-1"), source("chart-9"), release("app", "2", "chart-9"), release("db", "2", "chart-1"))
	s.does("apply chart-9")
	s.end("chart-9", engine.Stalled, "no app 9.0.0")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "chart-9 failed: no app 9.0.0")
	s.shows("app Failed chart-9: no app 9.0.0", "db Blocked blocked by app")
	s.wantHealth(v1alpha1.HealthHealthy)
}

func TestTheOldValuesRecoverAFailedRelease(t *testing.T) {
	s := running(t, release("app", "1"))
	s.revise(release("app", "2"))
	s.does("apply app")
	s.end("app", engine.Stalled, "hook failed")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "app failed: hook failed")

	s.revise(release("app", "1"))
	s.does("apply app")
	s.ready("app")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestTheDeadlineIsJudgedOnAFreshObservation(t *testing.T) {
	for verdict, want := range map[engine.Status]engine.State{
		engine.Ready:   {Phase: v1alpha1.PhaseReady},
		engine.Unready: {Phase: v1alpha1.PhaseTimedOut, Message: "app timed out: the latest"},
	} {
		s := begin(t, release("app", "1"))
		s.does("apply app")
		s.wantWake(deadline)
		s.cached["app"] = s.observe("app")
		s.end("app", verdict, "the latest")

		s.wait(deadline)
		s.does(nothing)
		s.wantPhase(v1alpha1.PhaseProgressing, "")
		if !slices.Equal(s.last.Recheck, []engine.ID{"app"}) {
			t.Fatalf("asked to see %s fresh, want app", s.last.Recheck)
		}
		clear(s.cached)
		s.does(nothing)
		s.wantPhase(want.Phase, want.Message)
	}
}

func TestAWriteThatNeverArrivesTimesOut(t *testing.T) {
	s := begin(t, release("db", "1"), release("api", "1", "db"))
	s.does("apply db")
	s.cached["db"] = engine.Observation{Receipt: s.receipts["db"], Fresh: true, Message: "not picked up"}
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "db timed out: not picked up")
	s.shows("db TimedOut not picked up", "api Blocked blocked by db")
}

func TestAFailureThatAwaitsItsFreshObservationHolds(t *testing.T) {
	s := begin(t, release("bad", "1"), release("db", "1"), release("api", "1", "db"))
	s.does("apply bad, apply db")
	s.end("bad", engine.Stalled, "")
	s.cached["bad"] = s.observe("bad")
	s.ready("bad", "db")
	s.does(nothing)
	clear(s.cached)
	s.does("apply api")
}

func TestAComponentsTimeoutRunsFromItsReleaseToItsFirstSuccess(t *testing.T) {
	api := release("api", "1", "db")
	api.Timeout = time.Minute
	released := func() *fixture {
		s := begin(t, release("db", "1"), release("slow", "1"), api)
		s.does("apply db, apply slow")
		s.wait(5 * time.Minute)
		s.ready("db")
		s.does("apply api")
		s.wantWake(time.Minute)
		return s
	}

	s := released()
	s.wait(time.Minute)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "api timed out")

	s = released()
	s.ready("api")
	s.does(nothing)
	s.wait(time.Minute)
	s.vanish("api")
	s.does("apply api")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseProgressing, "")
}

func TestAnErrorFailsOnceItHasLastedTheGracePeriod(t *testing.T) {
	s := begin(t, release("app", "1"))
	s.does("apply app")
	s.end("app", engine.Failing, "path not found")
	s.does(nothing)
	s.wantWake(engine.FailureGrace)

	// Another kind of trouble starts the period afresh, and the pause between two attempts does not.
	for _, verdict := range []engine.Status{engine.Unready, engine.Failing, engine.Working} {
		s.wait(engine.FailureGrace / 2)
		s.end("app", verdict, string(verdict))
		s.does(nothing)
		s.wantPhase(v1alpha1.PhaseProgressing, "")
	}
	s.shows("app Progressing failing")
	s.wait(engine.FailureGrace / 2)
	s.end("app", engine.Failing, "path not found")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "app failed: path not found")
}

func TestARefusedWriteIsJudgedLikeAnObservation(t *testing.T) {
	s := begin(t, release("app", "1"))
	s.plan()
	s.in.Inventory["app"] = s.in.Inventory["app"].Refused(engine.Refusal{Status: engine.Stalled, Message: "invalid"})
	s.plan()
	s.wantPhase(v1alpha1.PhaseFailed, "app failed: invalid")

	s.revise(release("app", "1"))
	s.does("apply app")
	s.wantPhase(v1alpha1.PhaseProgressing, "")
}

func TestAnExpiredAttemptIsRepeatedUntilTheDeadline(t *testing.T) {
	s := begin(t, release("app", "1"))
	s.does("apply app")
	s.end("app", engine.Expired, "timeout waiting")
	s.does("retry app")

	s.end("app", engine.Expired, "timeout waiting")
	s.does(nothing)
	s.wantWake(10 * time.Second)
	s.wait(10 * time.Second)
	s.does("retry app")

	s.end("app", engine.Expired, "timeout waiting")
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "app timed out: timeout waiting")
}

// halfFailed has one branch of the graph failed, and the other still under way.
func halfFailed(t *testing.T, carryOn bool) *fixture {
	t.Helper()
	s := begin(t, release("db", "1"), release("api", "1", "db"), release("cache", "1"), release("web", "1", "cache"))
	s.in.Revision.Continue = carryOn
	s.does("apply cache, apply db")
	s.end("db", engine.Stalled, "no disk")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "db failed: no disk")
	s.ready("cache")
	return s
}

func TestHoldReleasesNothingMore(t *testing.T) {
	s := halfFailed(t, false)
	s.does(nothing)
	s.shows("db Failed no disk", "api Blocked blocked by db", "cache Ready", "web Waiting held until a retry or a new revision")
	s.ready("db")
	s.does(nothing)

	// A repair releases nothing new.
	s.vanish("cache")
	s.does("apply cache")
}

func TestContinueConvergesAndKeepsItsVerdict(t *testing.T) {
	s := halfFailed(t, true)
	s.does("apply web")
	s.ready("db", "web")
	s.does("apply api")
	s.wait(time.Hour)
	s.ready("api")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "db failed: no disk")
	if got := s.in.State; !got.FinishedAt.Equal(epoch) || !got.ReadyAt.Equal(epoch.Add(time.Hour)) {
		t.Errorf("finished at %s and ready at %s, want the start and an hour later", got.FinishedAt, got.ReadyAt)
	}
}

func TestARetryGivesWhatFailedOneAttempt(t *testing.T) {
	s := halfFailed(t, false)
	s.revise(s.in.Revision.Plan.Nodes...)
	s.does("retry db, apply web")
	s.wantPhase(v1alpha1.PhaseProgressing, "")
	s.end("db", engine.Stalled, "still no disk")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "db failed: still no disk")
}

func TestALastingRootCauseFailsTheRevision(t *testing.T) {
	s := begin(t, release("db", "1"), release("api", "1", "db"))
	s.in.Revision.Plan.FailAfter = time.Minute
	s.does("apply db")
	s.end("db", engine.Working, "installing")
	s.in.RootCauses = map[engine.ID]engine.RootCause{"db": {Summary: "its image is missing"}}
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseProgressing, "")

	s.in.RootCauses["db"] = engine.RootCause{Summary: "its image is missing", Lasting: true}
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "db failed: its image is missing; failAfter (1m0s) has passed; installing")
	s.shows("db Failed failAfter (1m0s) has passed; installing", "api Blocked blocked by db")
	if !s.last.AtFault || s.last.State.Nodes["db"].Erred() {
		t.Errorf("it is not at fault, or is taken for an error of Flux's: %+v", s.last)
	}
}

func TestARootCauseDoesNotFailWhatHasBecomeReady(t *testing.T) {
	s := begin(t, release("db", "1"))
	s.does("apply db")
	s.in.RootCauses = map[engine.ID]engine.RootCause{"db": {Summary: "its image is missing", Lasting: true}}
	s.ready("db")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestATimeoutNamesItsRootCause(t *testing.T) {
	s := begin(t, release("db", "1"))
	s.does("apply db")
	s.end("db", engine.Working, "installing")
	s.in.RootCauses = map[engine.ID]engine.RootCause{"db": {Summary: "its image is missing"}}
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "db timed out: its image is missing; installing")
}
