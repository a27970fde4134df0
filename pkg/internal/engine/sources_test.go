package engine_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

func fluxSource(id engine.ID, after ...engine.ID) engine.Node {
	n := source(id)
	n.Kind = nodekind.Object
	n.After = after
	return n
}

// moveTo starts a revision in which api reads a new source, and stops where api is ready.
func (s *fixture) moveTo(id engine.ID) {
	s.t.Helper()
	s.revise(fluxSource(id), release("api", string(id), id))
	s.does("apply " + string(id))
	s.ready(id)
	s.does("apply api")
	s.ready("api")
}

func TestTheSourcesOfTheLastReadyRevisionAreKept(t *testing.T) {
	s := running(t, fluxSource("one"), release("api", "one", "one"))
	s.moveTo("two")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")

	// This one is never ready.
	s.moveTo("bad")
	s.moveTo("three")
	s.does("remove bad, remove one")
}

func TestAKeptSourceThatFluxHasLostGoes(t *testing.T) {
	s := running(t, fluxSource("one"), release("api", "one", "one"))
	s.moveTo("two")
	s.does(nothing)
	s.end("one", engine.Unready, "the host is down")
	s.does(nothing)
	s.end("one", engine.Failing, "no such commit")
	s.does("remove one")
}

func TestASourceIsKeptOnlyWhereItCanWork(t *testing.T) {
	login := engine.Node{ID: "login", Stage: engine.StageLogin}
	home, sharded := access("namespace"), access("namespace")
	sharded.Shard = "other"
	ran := engine.Plan{Nodes: []engine.Node{home, login, fluxSource("repository", "login"), fluxSource("chart", "repository")}}.Ran()
	for _, test := range []struct {
		nodes []engine.Node
		want  int
	}{{[]engine.Node{login, home}, 2}, {[]engine.Node{home}, 0}, {[]engine.Node{login, sharded}, 0}} {
		if kept := (engine.Plan{Nodes: test.nodes}).RollbackSources(ran); len(kept) != test.want {
			t.Errorf("%+v keeps %v", test.nodes, kept)
		}
	}
}

func TestASourceThatFailsHoldsUpOnlyAChangeToItsReaders(t *testing.T) {
	s := running(t, fluxSource("gone"), release("api", "1", "gone"), release("web", "1"))
	s.end("gone", engine.Stalled, "no such version")
	s.revise(fluxSource("gone"), release("api", "1", "gone"), release("web", "2"))
	s.does("apply web")
	s.ready("web")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")

	s.revise(fluxSource("gone"), release("api", "2", "gone"), release("web", "3"))
	s.does("retry gone")
}
