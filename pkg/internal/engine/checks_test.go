package engine_test

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// checked is a plan in which the check smoke stands between api and web. Its own spec never changes.
func checked(db, web string) []engine.Node {
	smoke := release("smoke", "1", "api")
	smoke.Kind = nodekind.Check
	return []engine.Node{release("db", db), release("api", "1", "db"), smoke, release("web", web, "smoke")}
}

// checking returns an environment whose second revision has changed db, and whose check has begun.
func checking(t *testing.T) *fixture {
	t.Helper()
	s := running(t, checked("1", "1")...)
	s.revise(checked("2", "2")...)
	s.does("apply db")
	s.shows("db Progressing", "api Ready", "smoke Waiting waiting for db", "web Waiting waiting for smoke")
	s.ready("db")
	s.does("apply smoke")
	s.attempt("smoke")
	s.does(nothing)
	return s
}

func TestACheckRunsAgainOnlyForAChangeBeforeIt(t *testing.T) {
	s := checking(t)
	s.ready("smoke")
	s.does("apply web")
	s.ready("web")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")

	s.vanish("smoke")
	s.does(nothing)
	s.wantHealth(v1alpha1.HealthHealthy)
	s.revise(checked("2", "3")...)
	s.in.Revision.UserRetry = true
	s.does("apply web")
}

func TestAFailedCheckStaysFailedUntilARetry(t *testing.T) {
	s := checking(t)
	s.end("smoke", engine.Stalled, "exit 1")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "smoke failed: exit 1")
	if !s.last.AtFault {
		t.Error("it is not to be rolled back")
	}

	s.vanish("smoke")
	s.vanish("web")
	s.does("apply web")
	s.revise(checked("2", "2")...)
	s.does("apply smoke")
}

func TestACheckThatIsUnderWayGetsNoSecondChanceFromALaterRevision(t *testing.T) {
	s := checking(t)
	s.revise(checked("2", "3")...)
	s.does(nothing)
	s.end("smoke", engine.Stalled, "exit 1")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "smoke failed: exit 1")
}

func TestAPassDoesNotCountForAChangeThatCameDuringTheRun(t *testing.T) {
	s := checking(t)
	s.ready("smoke")
	s.revise(checked("3", "2")...)
	s.does("apply db")
	s.ready("db")
	s.does("apply smoke")
}

func TestAnUnfinishedRunIsRepeatedIfItIsLostOrRetried(t *testing.T) {
	s := checking(t)
	s.vanish("smoke")
	s.does("apply smoke")

	s.wait(deadline)
	s.does(nothing)
	s.revise(checked("2", "2")...)
	s.in.Revision.UserRetry = true
	s.does("apply smoke")
}

func TestARollbackRunsNoCheck(t *testing.T) {
	s := checking(t)
	s.end("smoke", engine.Stalled, "exit 1")
	s.does(nothing)

	s.revise(checked("1", "1")...)
	s.in.Revision.Rollback = true
	s.does("apply db")
	s.ready("db")
	s.does("apply smoke")
	if s.last.Writes[0].Outcome == nil {
		t.Error("the driver is to run the check")
	}
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthHealthy)

	s.revise(checked("1", "3")...)
	s.in.Revision.Rollback = true
	s.does("apply web")
}

// A rollback keeps the present Cluster and loan, so db stays as it was when the check failed.
func TestACheckThatARollbackSkippedRunsInTheNextRevision(t *testing.T) {
	for _, retry := range []bool{false, true} {
		s := checking(t)
		s.end("smoke", engine.Stalled, "exit 1")
		s.does(nothing)
		s.revise(checked("2", "1")...)
		s.in.Revision.Rollback = true
		s.does("apply smoke")
		s.does(nothing)
		s.wantPhase(v1alpha1.PhaseReady, "")

		s.revise(checked("2", "2")...)
		s.in.Revision.UserRetry = retry
		s.does("apply smoke")
		s.end("smoke", engine.Stalled, "exit 1")
		s.does(nothing)
		s.wantPhase(v1alpha1.PhaseFailed, "smoke failed: exit 1")
	}
}

func TestACheckWithoutAnAnswerIsAFaultOnlyOfAPartialRollback(t *testing.T) {
	for _, undoing := range []bool{false, true} {
		s := checking(t)
		o := s.observe("smoke")
		o.Fresh = true
		o.Inconclusive = true
		s.cached["smoke"] = o
		s.in.Revision.Undoing = undoing
		s.wait(deadline)
		s.does(nothing)
		s.wantPhase(v1alpha1.PhaseTimedOut, "smoke timed out")
		if s.last.AtFault != undoing {
			t.Errorf("in a rollback: %t; at fault: %t", undoing, s.last.AtFault)
		}
	}
}

func TestACheckBlamesAllThatItDependsOn(t *testing.T) {
	plan := engine.Plan{Nodes: append(checked("1", "1"), release("other", "1"))}
	for failed, want := range map[string][]string{"smoke": {"api", "db", "smoke"}, "web": {"web"}} {
		if got := plan.WithSubjects([]string{failed}, nil); !slices.Equal(got, want) {
			t.Errorf("%s blames %v, want %v", failed, got, want)
		}
	}
}
