package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// part is an application of the retained component apps.
func part(name, version string) engine.Node {
	n := release(name, version)
	n.Component = "apps"
	n.Part = name
	n.Retain = true
	return n
}

func TestEachApplicationHasItsOwnStatus(t *testing.T) {
	s := begin(t, part("alpha", "1"), part("beta", "1"), part("gamma", "1"))
	s.does("apply alpha, apply beta, apply gamma")
	s.ready("alpha")
	s.end("gamma", engine.Stalled, "invalid")
	s.pass()
	s.shows("apps Failed gamma: invalid")
	s.wantPhase("Failed", "apps/gamma failed: invalid")
	var got []string
	for _, a := range s.last.Report.Components[0].Applications {
		got = append(got, fmt.Sprint(a.Name, " ", a.Phase))
	}
	if want := []string{"alpha Ready", "beta Progressing", "gamma Failed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRetainHoldsForTheComponentAndNotForAnUnlistedApplication(t *testing.T) {
	for name, c := range map[string]struct {
		plan   []engine.Node
		decide func(engine.Input) engine.Decision
		retain bool
	}{
		"unlisted":            {[]engine.Node{part("alpha", "1")}, engine.Decide, false},
		"component removed":   {nil, engine.Decide, true},
		"environment deleted": {[]engine.Node{part("alpha", "1")}, engine.Teardown, true},
	} {
		s := running(t, part("alpha", "1"), part("beta", "1"))
		s.revise(c.plan...)
		s.decide = c.decide
		s.plan()
		if e := s.in.Inventory["beta"]; !e.Removing || e.Retain != c.retain {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestAProtectedEnvironmentLosesNoApplicationUnasked(t *testing.T) {
	inventory := running(t, part("alpha", "1"), part("beta", "1")).in.Inventory
	losses := func(n engine.Node) []string {
		_, messages := (engine.Plan{Nodes: []engine.Node{n}}).Losses(inventory, engine.Protected).Split()
		return messages
	}
	if got, want := losses(part("alpha", "2")),
		"application beta of apps would be removed from a protected environment"; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := losses(release("apps", "not fetched yet")); got != nil {
		t.Errorf("got %q before the list is known", got)
	}
}
