package engine_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

const noSlot = "waiting for another release of this tenant to finish: the Cluster's maxInFlightPerTenant is "

func (s *fixture) wantSlots(inFlight int, queued bool) {
	s.t.Helper()
	if got := s.last.Report; got.InFlight != inFlight || got.Queued != queued {
		s.t.Fatalf("in flight: %d, queued: %t; want %d, %t", got.InFlight, got.Queued, inFlight, queued)
	}
}

func TestReleasesBeyondTheCapWaitForTheirTurn(t *testing.T) {
	s := begin(t, source("chart"), release("a", "1"), release("b", "1"), release("c", "1"))
	s.in.Slots = engine.Slots{Limit: 3, Taken: 3}
	s.does("apply chart")
	s.ready("chart")
	s.does(nothing)
	s.wantSlots(0, true)

	s.in.Slots.Taken = 1
	s.does("apply a, apply b")
	s.shows("a Progressing", "b Progressing", "c Waiting "+noSlot+"3")
	s.wantSlots(2, true)

	s.ready("b")
	s.does("apply c")
	s.wantSlots(2, false)
}

func TestAHangingReleaseKeepsItsSlotAfterTheVerdict(t *testing.T) {
	s := begin(t, release("hangs", "1"), release("stalls", "1"))
	s.does("apply hangs, apply stalls")
	s.end("stalls", engine.Stalled, "bad template")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "stalls failed: bad template")
	s.wantSlots(1, false)
}

func TestTimingOutInTheQueueSaysSo(t *testing.T) {
	s := begin(t, release("app", "1"))
	s.in.Slots = engine.Slots{Limit: 1, Taken: 1}
	s.does(nothing)
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "the deadline passed while "+noSlot+"1")
	s.wantSlots(0, false)
}

func TestTheCapDoesNotStandInTheWayOfAFix(t *testing.T) {
	s := running(t, release("db", "1"))
	s.in.Slots = engine.Slots{Limit: 1}
	s.revise(release("db", "1"), release("app", "1", "db"))
	s.does("apply app")

	s.revise(release("db", "1"), release("app", "2", "db"))
	s.does("apply app")

	// One slot is spare for what the hanging release may be waiting for, and no more.
	s.revise(release("db", "2"), release("cache", "1"), release("app", "2", "db"))
	s.does("apply db")
	s.wantSlots(2, true)
}

func TestARetryNeedsASlot(t *testing.T) {
	s := begin(t, release("app", "1"))
	s.does("apply app")
	s.end("app", engine.Stalled, "bad template")
	s.does(nothing)

	s.revise(release("app", "1"))
	s.in.Slots = engine.Slots{Limit: 1, Taken: 1}
	s.does(nothing)
	s.shows("app Waiting " + noSlot + "1")
	s.in.Slots.Taken = 0
	s.does("retry app")
}
