package delivery

import (
	"cmp"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// gitState follows one environment's inventory to the branch and into the cluster. Its methods do no I/O.
type gitState struct {
	// writes are those that are under way, and rejected those that are kept off the branch.
	writes   map[engine.ID]*gitWrite
	rejected map[engine.ID]error
	// content is what files were made from.
	content content
	files   branch.Files

	// asked numbers the last [writer.Request] that Flux was asked to fetch, and applied the last that it has applied.
	asked, applied int
	// blocked says what the later ones wait for.
	blocked error
	// appliedObjects is the inventory of the environment's own Kustomization.
	appliedObjects []string
}

// syncPhase is how far Flux has come with the files that are on the branch.
type syncPhase int

const (
	// syncDone has nothing on the branch that Flux has yet to apply.
	syncDone syncPhase = iota
	// syncCommitted has new files on the branch, which Flux has not been asked to fetch.
	syncCommitted
	// syncAsked waits for the fetch, and for the environment's Kustomization to apply what was fetched.
	syncAsked
	// syncSuspended asks Flux for nothing: a fetch could bring about one last run before the suspension has arrived.
	syncSuspended
)

func (s *gitState) phase(progress writer.Progress) syncPhase {
	switch {
	case s.content.suspended:
		return syncSuspended
	case s.applied >= progress.Needed:
		return syncDone
	case s.asked < progress.Needed:
		return syncCommitted
	}
	return syncAsked
}

// gitWrite is an entry's pending Apply or Remove.
type gitWrite struct {
	action engine.Action
	digest string
	// request numbers the first [writer.Request] that held the write, or is 0 before there is one.
	request int
	// misses counts the times that Flux applied the branch to no effect. The write is submitted again at repeatAt.
	misses   int
	repeatAt time.Time
	// ahead is set until the spec has been written, if that cannot be left to Flux.
	ahead bool
}

// writePhase is how far one write has come. After writeApplied it is accepted, or goes back to writeAdmitted.
type writePhase int

const (
	// writeUntracked is rejected, accepted already, or of a kind that needs no commit.
	writeUntracked writePhase = iota
	// writeAdmitted is in no [writer.Request] yet.
	writeAdmitted
	// writeSubmitted waits for the commit, and then for Flux.
	writeSubmitted
	// writeApplied was on the branch before Flux fetched what it has applied.
	writeApplied
)

func (s *gitState) phaseOf(id engine.ID) writePhase {
	switch w := s.writes[id]; {
	case w == nil:
		return writeUntracked
	case w.request == 0:
		return writeAdmitted
	case w.request > s.applied:
		return writeSubmitted
	}
	return writeApplied
}

// submitted notes that the request with the given number holds the admitted writes.
func (s *gitState) submitted(request int) {
	for _, w := range s.writes {
		w.request = cmp.Or(w.request, request)
	}
}

// awaitApplied fails until the write has reached writeApplied.
func (s *gitState) awaitApplied(id engine.ID) error {
	if s.phaseOf(id) == writeApplied {
		return nil
	}
	return cmp.Or(s.rejected[id], s.waiting())
}

func (s *gitState) waiting() error { return cmp.Or(s.blocked, errNotApplied) }

var errNotApplied = driver.Refuse(engine.Unready, "waiting for Flux to apply the branch")

// missed notes that an applied write has had no effect, and schedules its repeat.
func (s *gitState) missed(id engine.ID, now time.Time) error {
	if w := s.writes[id]; w.repeatAt.IsZero() {
		w.repeatAt = now.Add(min(time.Duration(w.misses*w.misses)*time.Second, time.Minute))
		w.misses++
	}
	return driver.Refuse(engine.Unready,
		"Flux has applied what it fetched, but %s is not as committed; if this lasts, run: stackbridge check", id)
}

// repeatIfDue takes a missed write back to writeAdmitted.
func (w *gitWrite) repeatIfDue(now time.Time) {
	if !w.repeatAt.IsZero() && now.After(w.repeatAt) {
		w.request = 0
		w.repeatAt = time.Time{}
	}
}
