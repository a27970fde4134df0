package engine_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestStagesComeInOrderAndLevelsAreNoBarrier(t *testing.T) {
	s := begin(t, access("namespace"), source("charts"), source("git"),
		release("db", "1", "charts"), release("slow", "1", "git"), release("api", "1", "charts", "db"))
	s.does("apply namespace")
	s.ready("namespace")
	s.does("apply charts, apply git")
	s.ready("charts")
	s.does(nothing)
	s.ready("git")
	s.does("apply db, apply slow")
	s.shows("db Progressing", "slow Progressing", "api Waiting waiting for db")
	s.ready("db")
	s.does("apply api")
	s.ready("api", "slow")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthHealthy)
}

func TestADependencyThatIsReadyAtItsOldSpecReleasesNothing(t *testing.T) {
	s := running(t, release("migrate", "1"), release("app", "1", "migrate"))
	s.cached["migrate"] = s.observe("migrate")
	s.revise(release("migrate", "2"), release("app", "2", "migrate"))
	s.does("apply migrate")
	s.does(nothing)
	clear(s.cached)
	s.does(nothing)
	s.ready("migrate")
	s.does("apply app")
}

func TestOrderPassesThroughAnUnchangedComponent(t *testing.T) {
	s := running(t, release("db", "1"), release("api", "1", "db"), release("web", "1", "api"))
	s.revise(release("db", "2"), release("api", "1", "db"), release("web", "2", "api"))
	s.does("apply db")
	s.shows("db Progressing", "api Ready", "web Waiting waiting for db")
	s.ready("db")
	s.does("apply web")
}

func TestNewValuesNeverMeetTheOldChart(t *testing.T) {
	s := running(t, source("chart-1"), release("app", "1", "chart-1"))
	s.revise(source("chart-2"), release("app", "2", "chart-2"))
	s.does("apply chart-2")
	s.does(nothing)
	s.shows("app Waiting waiting for chart-2")
	s.ready("chart-2")
	s.does("apply app")
	s.does(nothing)
	s.ready("app")
	s.does("remove chart-1")
}

func TestAResultForAnEarlierWriteCountsNeitherWay(t *testing.T) {
	for _, verdict := range []engine.Status{engine.Ready, engine.Stalled} {
		s := begin(t, release("app", "1"))
		s.does("apply app")
		s.end("app", verdict, "of the first attempt")
		late := s.observe("app")
		late.Fresh = true
		s.cached["app"] = late

		// Back at the first spec, even the digest agrees.
		for _, version := range []string{"2", "1"} {
			s.revise(release("app", version))
			s.does("apply app")
			s.does(nothing)
			s.wantPhase(v1alpha1.PhaseProgressing, "")
			s.shows("app Progressing")
		}
	}
}

func TestAStepStaysDueUntilItIsAccepted(t *testing.T) {
	s := begin(t, release("app", "1"))
	s.plan()
	s.does("apply app")
	s.does(nothing)
}

func TestAPeriodicRunDoesNotRevokeReady(t *testing.T) {
	s := begin(t, release("a", "1"), release("b", "1"), release("app", "1", "a", "b"))
	s.does("apply a, apply b")
	s.ready("a")
	s.does(nothing)
	s.objects["a"].verdict = engine.Working
	s.ready("b")
	s.does("apply app")
}

func TestWhatWasEditedOrDeletedIsPutBackInOrder(t *testing.T) {
	s := running(t, access("namespace"), release("db", "1", "namespace"), release("api", "1", "db"))
	s.wait(time.Hour)
	s.objects["db"].presence = engine.Edited
	s.does("apply db")

	clear(s.objects)
	s.does("apply namespace")
	s.wantHealth(v1alpha1.HealthDegraded)
	if got, want := s.last.Report.Notice, "namespace is missing, and will be put back"; got != want {
		t.Errorf("the notice is %q, want %q", got, want)
	}
	s.ready("namespace")
	s.does("apply db")
	s.ready("db")
	s.does("apply api")
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestSuspensionIsShownAndRespected(t *testing.T) {
	s := running(t, release("db", "1"), release("api", "1", "db"))
	s.objects["db"].suspended = true
	s.objects["db"].presence = engine.Edited
	s.revise(release("db", "1"), release("api", "2", "db"))
	s.does(nothing)
	s.shows("db Progressing suspended", "api Waiting waiting for db")

	s.objects["db"].suspended = false
	s.does("apply db")
	s.ready("db")
	s.does("apply api")
}

func TestPodsThatCrashLaterDegradeHealthAlone(t *testing.T) {
	s := running(t, release("api", "1"))
	s.objects["api"].unwell = "0 of 1 Pods ready"
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthDegraded)
	s.shows("api Ready 0 of 1 Pods ready")
}

func TestRestartedPodsCountAsStartingForAWhile(t *testing.T) {
	s := running(t, release("api", "1"))
	s.in.Restarting = map[engine.ID]time.Time{"api": s.in.Now.Add(time.Minute)}
	s.objects["api"].unwell = "1 of 2 Pods ready"
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthUnknown)
	s.wantWake(time.Minute)
	s.wait(time.Minute)
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthDegraded)
}

func TestAComponentOfSeveralNodesIsShownByItsFirstThatIsNotReady(t *testing.T) {
	role := release("role", "1", "bucket")
	role.Component = "bucket"
	s := begin(t, release("bucket", "1"), role)
	s.does("apply bucket")
	s.shows("bucket Progressing")
	s.ready("bucket")
	s.does("apply role")
	s.end("role", engine.Stalled, "denied")
	s.does(nothing)
	s.shows("bucket Failed denied")
}

func TestAClusterThatIsAheadOfTheInventoryIsNotSetBack(t *testing.T) {
	s := running(t, release("db", "1"), release("api", "1"))
	s.objects["api"].Digest = "2"
	s.revise(release("db", "2"), release("api", "2", "db"))
	s.does("apply db")
}
