package engine_test

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

var mainBranch = v1alpha1.FloatingRef{URL: "https://git.example.com/shop", Branch: "main"}

func tracker(awaited bool, after ...engine.ID) engine.Node {
	n := source("tracker")
	n.Kind = nodekind.Object
	n.Tracks = mainBranch
	n.Unpinned = awaited
	n.After = after
	return n
}

func (s *fixture) fetched(revision string) {
	const id = "tracker"
	s.ready(id)
	seen := s.observe(id)
	seen.SourceRevision = revision
	s.cached[id] = seen
}

func (s *fixture) sights(revision, problem string) {
	s.t.Helper()
	s.plan()
	if want := []engine.Fetch{{Ref: mainBranch, SourceRevision: revision, Problem: problem}}; !slices.Equal(s.last.Fetches, want) {
		s.t.Fatalf("the sightings are %+v, want %+v", s.last.Fetches, want)
	}
}

func TestNothingIsReleasedOrRemovedWhileAPinIsMissing(t *testing.T) {
	s := running(t, release("web", "1"), release("gone", "1"))
	placeholder := source("placeholder")
	placeholder.After = []engine.ID{"tracker"}
	s.revise(tracker(true), placeholder, release("api", "1", "placeholder"), release("web", "2"))
	s.does("apply tracker")
	s.sights("", "")
	s.fetched("abc")
	s.does(nothing)
	s.sights("abc", "")
	s.wantPhase(v1alpha1.PhaseProgressing, "")
}

func TestATrackerThatFailsHoldsNothingUp(t *testing.T) {
	s := begin(t, tracker(false), release("api", "1"))
	s.does("apply tracker")
	s.end("tracker", engine.Stalled, "no such branch")
	s.does("apply api")
	s.ready("api")
	s.sights("", "no such branch")
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestARefreshCountsOnlyWhatIsFetchedAfterIt(t *testing.T) {
	s := running(t, source("index"), tracker(false, "index"))
	s.fetched("1.0.0")
	s.sights("1.0.0", "")

	s.in.Inventory = s.in.Inventory.Refreshing()
	s.sights("", "")
	s.does("retry tracker")
	s.sights("", "")
	s.attempt("index")
	s.fetched("1.0.0")
	s.sights("", "")
	s.ready("index")
	s.fetched("1.1.0")
	s.sights("1.1.0", "")
}
