package engine_test

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestOnlyARevisionsOwnFailureIsUndone(t *testing.T) {
	for name, test := range map[string]struct {
		fate func(*fixture)
		undo bool
	}{
		"it has stalled":    {func(s *fixture) { s.end("api", engine.Stalled, "no") }, true},
		"it hangs":          {func(*fixture) {}, true},
		"Flux is suspended": {func(s *fixture) { s.objects["api"].suspended = true }, false},
		"Flux never began": {func(s *fixture) {
			seen := s.observe("api")
			seen.Fresh = true
			seen.NotStarted = true
			s.cached["api"] = seen
		}, false},
		"the write never arrived": {func(s *fixture) {
			e := s.in.Inventory["api"]
			e.Pending = engine.Apply
			s.in.Inventory["api"] = e
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t, release("api", "1"))
			s.revise(release("api", "2"))
			s.does("apply api")
			test.fate(s)
			s.wait(deadline)
			s.plan()
			if s.in.State.Phase == v1alpha1.PhaseProgressing || s.last.AtFault != test.undo {
				t.Errorf("the revision is %s, and Undo is %v", s.in.State.Phase, s.last.AtFault)
			}
			s.plan()
			if s.last.AtFault {
				t.Error("it is undone twice")
			}
		})
	}
}

func TestASparingPlanUninstallsNothing(t *testing.T) {
	other := func(n engine.Node) engine.Node { n.Identity = "another chart"; return n }
	good := []engine.Node{source("old"), release("db", "1"), release("api", "1", "old", "db"), release("web", "1", "api")}
	added := release("added", "1", "binding", "new")
	added.Retain = true
	s := running(t, access("binding"), source("new"), source("unread"), added, release("db", "2"),
		other(release("api", "2")), release("web", "2", "api"))

	s.revise()
	s.in.Revision.Plan = engine.Plan{Nodes: good}.Sparing(s.in.Inventory)
	s.does("apply old")
	s.ready("old")
	s.does("apply db")
	s.does(nothing)
	s.ready("db")
	s.does("apply web")
	s.ready("web")
	s.does("remove unread")
	s.vanish("unread")
	s.objects["added"].unwell = "it crashes"
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
	s.wantHealth(v1alpha1.HealthDegraded)
	if left := s.last.Report.Left; !slices.Equal(left, []string{"added", "api"}) || !s.in.Inventory["added"].Retain {
		t.Errorf("it leaves %v, with %+v", left, s.in.Inventory["added"])
	}

	s.decide = engine.Teardown
	for range len(s.in.Inventory) + 1 {
		s.pass()
		for _, step := range s.last.Writes {
			s.vanish(step.ID)
		}
	}
	if len(s.objects) > 0 {
		t.Errorf("the teardown leaves %v", s.objects)
	}
}

func TestASuspensionStopsRepairsButNotARevision(t *testing.T) {
	s := running(t, release("api", "1"), release("web", "1"))
	s.in.Suspended = true
	s.objects["api"].presence = engine.Edited
	s.does(nothing)
	s.revise(release("api", "1"), release("web", "0"))
	s.does("apply api, apply web")
}
