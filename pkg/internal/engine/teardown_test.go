package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

func TestAnAwaitedComponentIsRipeOnlyAtItsTurn(t *testing.T) {
	s := begin(t, release("db", "1"), release("api", "1", "db"))
	s.in.RunByOthers = map[string]string{"api": "others run it"}
	s.does("apply db")
	if len(s.last.Unblocked) > 0 {
		t.Errorf("%v is ripe before db is ready", s.last.Unblocked)
	}
	s.ready("db")
	s.does(nothing)
	s.shows("db Ready", "api Waiting others run it")
	if !slices.Equal(s.last.Unblocked, []string{"api"}) {
		t.Errorf("ripe are %v", s.last.Unblocked)
	}
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "api was not taken over in time: others run it")
}

func TestAnOrphanKeepsWhatFluxNeeds(t *testing.T) {
	artifact, pulls := source("artifact"), source("pulls")
	artifact.Kind = nodekind.Artifact
	pulls.After = []engine.ID{"artifact"}
	nodes := []engine.Node{
		access("namespace"), access("account", "namespace"), source("chart"), source("old-chart"), source("unread"), artifact, pulls,
		release("api", "1", "chart", "account"), release("returned", "1", "old-chart", "api"), release("served", "1", "pulls"),
	}
	for i := range nodes {
		if nodes[i].Kind == "" {
			nodes[i].Kind = nodekind.Object
		}
	}
	s := running(t, nodes...)
	s.decide = engine.Teardown
	s.in.Orphan = true
	s.in.Returned = []string{"returned"}

	fates := map[string][]engine.ID{}
	for range 2 * len(nodes) {
		s.pass()
		for _, e := range s.last.Writes {
			fate := map[[2]bool]string{{}: "deleted", {false, true}: "retained", {true, false}: "orphaned",
				{true, true}: "orphaned"}[[2]bool{e.Orphan, e.Retain}]
			fates[fate] = slices.Compact(slices.Sorted(slices.Values(append(fates[fate], e.ID))))
			delete(s.objects, e.ID)
		}
	}
	want := "map[deleted:[artifact old-chart pulls unread] orphaned:[account api chart namespace] retained:[returned served]]"
	if got := fmt.Sprint(fates); got != want || len(s.in.Inventory) > 0 {
		t.Errorf("got %s with %v left, want %s", got, slices.Collect(maps.Keys(s.in.Inventory)), want)
	}
}
