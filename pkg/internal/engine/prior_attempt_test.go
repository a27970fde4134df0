package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// fixBehind releases a fix for app, while Flux is busy with an attempt of the given timeout. The function ends that.
func fixBehind(t *testing.T, fix engine.Node, timeout time.Duration) (*fixture, func()) {
	t.Helper()
	s := running(t, release("app", "1"))
	s.decide = func(in engine.Input) engine.Decision {
		o := in.Observed["app"]
		o.PriorAttempt = timeout
		o.NotStarted = timeout > 0
		in.Observed["app"] = o
		return engine.Decide(in)
	}
	s.revise(fix)
	s.does("apply app")
	s.does(nothing)
	return s, func() { timeout = 0 }
}

func TestTheWaitBehindAnEarlierAttemptIsNamedAndNotCounted(t *testing.T) {
	s, end := fixBehind(t, release("app", "2"), time.Hour)
	s.wait(40 * time.Minute)
	s.does(nothing)
	if message := s.last.Report.Components[0].Message; !strings.Contains(message, "the attempt before this one") {
		t.Errorf("the message is %q", message)
	}

	end()
	s.does(nothing)
	s.wantWake(deadline)
	if got := s.last.Report.Postponed; got != 40*time.Minute {
		t.Errorf("the deadline has moved by %s", got)
	}
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "app timed out")
}

func TestThatWaitSparesAComponentsOwnTimeout(t *testing.T) {
	fix := release("app", "2")
	fix.Timeout = time.Minute
	s, end := fixBehind(t, fix, 5*time.Minute)
	s.wait(4 * time.Minute)
	end()
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseProgressing, "")
	s.wantWake(time.Minute)
}

func TestThatWaitIsBounded(t *testing.T) {
	s, _ := fixBehind(t, release("app", "2"), 5*time.Minute)
	most := deadline + 5*time.Minute + engine.FailureGrace
	s.wantWake(most)
	s.wait(most)
	s.does(nothing)
	if s.in.State.Phase != v1alpha1.PhaseTimedOut || s.last.AtFault {
		t.Errorf("the revision is %s, and to be undone: %t", s.in.State.Phase, s.last.AtFault)
	}
}

func TestAFixThatRemovesTheComponentIsNotTimedOutEither(t *testing.T) {
	s := running(t, release("app", "1"), release("web", "1"))
	s.decide = func(in engine.Input) engine.Decision {
		if o := in.Observed["app"]; o.Presence == engine.Terminating {
			o.PriorAttempt = time.Hour
			in.Observed["app"] = o
		}
		return engine.Decide(in)
	}
	s.revise(release("web", "1"))
	s.does("remove app")
	s.does(nothing)
	s.wait(2 * deadline)
	s.does(nothing)
	if message := s.last.Report.Components[1].Message; !strings.Contains(message, "the attempt before this one") {
		t.Errorf("the message is %q", message)
	}
	s.vanish("app")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}
