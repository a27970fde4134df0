package engine_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// reader takes values from things, of which only observations tell who makes them.
func reader(n engine.Node, things ...string) engine.Node {
	n.ValuesFrom = things
	return n
}

// settled returns an environment whose first revision is ready, with every reader up to date.
func settled(t *testing.T, nodes ...engine.Node) *fixture {
	t.Helper()
	s := begin(t, nodes...)
	for range 3 * len(nodes) {
		s.pass()
		for id := range s.objects {
			s.ready(id)
		}
	}
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	return s
}

func TestAReaderFollowsAKnownMakerAndNeedsOneAttempt(t *testing.T) {
	app := reader(release("app", "1"), "values")
	app.Producers = []engine.ID{"values"}
	s := begin(t, app, release("values", "1"))
	s.does("apply values")
	s.ready("values")
	s.does("apply app")
	s.ready("app")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestNewValuesAreReadInOrderAndAwaited(t *testing.T) {
	app := reader(release("app", "1"), "values")
	s := settled(t, app, release("values", "1"), release("web", "1", "app"))
	s.revise(app, release("values", "2"), release("web", "2", "app"))
	s.does("apply values")
	s.does(nothing)
	s.ready("values")
	s.does("retry app")
	s.does(nothing)
	s.ready("app")
	s.does("apply web")
}

func TestValuesThatBreakTheirReaderAreTheRevisionsFault(t *testing.T) {
	app := reader(release("app", "1"), "values")
	s := settled(t, app, release("values", "1"))
	s.revise(app, release("values", "2"))
	s.does("apply values")
	s.ready("values")
	s.does("retry app")
	s.end("app", engine.Stalled, "bad values")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "app failed: bad values")
	if !s.last.AtFault {
		t.Error("the revision is not to be undone")
	}

	s.revise(app, release("values", "1"))
	s.does("apply values")
	s.ready("values")
	s.does("retry app")
	s.ready("app")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestNewValuesPassThroughAReaderThatMakesValues(t *testing.T) {
	middle, app := reader(release("middle", "1"), "values"), reader(release("app", "1"), "middle")
	s := settled(t, app, middle, release("values", "1"))
	s.revise(app, middle, release("values", "2"))
	s.does("apply values")
	s.ready("values")
	s.does("retry middle")
	s.ready("middle")
	s.does("retry app")
}

func TestTwoThatReadOneAnotherComeToRest(t *testing.T) {
	a := reader(release("a", "1"), "b")
	s := settled(t, a, reader(release("b", "1"), "a"))
	s.revise(reader(release("a", "2"), "b"), reader(release("b", "1"), "a"))
	s.does("apply a")
	s.ready("a")
	s.does("retry b")
	s.ready("b")
	s.does("retry a")
	s.ready("a")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestAReaderIsReleasedAgainOnceItsMakerHasGone(t *testing.T) {
	app := reader(release("app", "1"), "values")
	s := settled(t, app, release("values", "1"))
	s.revise(app)
	s.does("remove values")
	s.vanish("values")
	s.does("retry app")
	s.wantPhase(v1alpha1.PhaseProgressing, "")
}

func TestFluxGetsTimeToFollowASecretByItself(t *testing.T) {
	secret := func(version string) engine.Node {
		n := release("key", version)
		n.Kind = nodekind.Secret
		return n
	}
	app := reader(release("app", "1"), "key")
	app.Producers = []engine.ID{"key"}
	s := settled(t, app, secret("1"))
	s.revise(app, secret("2"))
	s.does("apply key")
	s.ready("key")
	s.does(nothing)
	s.wantWake(2 * time.Second)
	s.attempt("app")
	s.wait(time.Minute)
	s.does(nothing)
	s.ready("app")
	s.does("retry app")
}
