package delivery

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestSyncPhases(t *testing.T) {
	for name, c := range map[string]struct {
		state    gitState
		progress writer.Progress
		want     syncPhase
	}{
		"nothing has landed":        {gitState{}, writer.Progress{Submitted: 1}, syncDone},
		"landed":                    {gitState{}, writer.Progress{Landed: 1, Needed: 1}, syncCommitted},
		"asked":                     {gitState{asked: 1}, writer.Progress{Landed: 1, Needed: 1}, syncAsked},
		"another has landed since":  {gitState{asked: 1}, writer.Progress{Landed: 2, Needed: 2}, syncCommitted},
		"applied":                   {gitState{asked: 1, applied: 1}, writer.Progress{Landed: 1, Needed: 1}, syncDone},
		"landed with nothing to do": {gitState{asked: 1, applied: 1}, writer.Progress{Landed: 2, Needed: 1}, syncDone},
		"suspended":                 {gitState{content: content{suspended: true}}, writer.Progress{Landed: 1, Needed: 1}, syncSuspended},
	} {
		if got := c.state.phase(c.progress); got != c.want {
			t.Errorf("%s: got phase %d, want %d", name, got, c.want)
		}
	}
}

func TestWritePhases(t *testing.T) {
	s := gitState{writes: map[engine.ID]*gitWrite{}}
	is := func(want writePhase) {
		t.Helper()
		if got, err := s.phaseOf(gitNode), s.awaitApplied(gitNode); got != want || (err == nil) != (want == writeApplied) {
			t.Fatalf("got phase %d and %v, want phase %d", got, err, want)
		}
	}
	is(writeUntracked)
	w := &gitWrite{}
	s.writes[gitNode] = w
	is(writeAdmitted)

	// Each miss is repeated later than the one before, up to a minute.
	now := time.Now()
	for _, seconds := range []int{0, 1, 4, 9, 16, 25, 36, 49, 60, 60} {
		s.submitted(s.applied + 1)
		is(writeSubmitted)
		// A later request does not make it wait longer.
		s.submitted(s.applied + 2)
		s.applied++
		is(writeApplied)

		_ = s.missed(gitNode, now)
		_ = s.missed(gitNode, now.Add(time.Hour))
		now = now.Add(time.Duration(seconds) * time.Second)
		w.repeatIfDue(now)
		is(writeApplied)
		w.repeatIfDue(now.Add(time.Nanosecond))
		is(writeAdmitted)
	}
}
