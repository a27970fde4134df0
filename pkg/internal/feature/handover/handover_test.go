package handover_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
)

var plan = engine.Plan{Nodes: []engine.Node{{ID: "a", Component: "a"}, {ID: "b", Component: "b"}}}

func state(stages ...handover.Stage) (s handover.State) {
	for i, stage := range stages {
		name := plan.Nodes[i].Component
		s = append(s, handover.Handover{Component: name, Node: engine.ID(name), From: handover.Ref{Kind: "HelmRelease", Name: name},
			Stage: stage})
	}
	return s
}

func TestOneComponentAtATime(t *testing.T) {
	aReady := engine.State{Nodes: map[engine.ID]engine.Progress{"a": {ReadyAt: time.Unix(1, 0)}}}
	for _, c := range []struct {
		from     handover.State
		decision engine.Decision
		want     string
	}{
		{state(handover.Agreed, handover.Agreed), engine.Decision{}, "agreed agreed"},
		{state(handover.Agreed, handover.Agreed), engine.Decision{Unblocked: []string{"a", "b"}}, "begun agreed"},
		{state(handover.Agreed, handover.Agreed), engine.Decision{Unblocked: []string{"b"}}, "agreed begun"},
		{state(handover.Begun, handover.Agreed), engine.Decision{Unblocked: []string{"a", "b"}}, "begun agreed"},
		{state(handover.Handed, handover.Agreed), engine.Decision{Unblocked: []string{"b"}}, "handed agreed"},
		{state(handover.Handed, handover.Agreed), engine.Decision{Unblocked: []string{"b"}, State: aReady}, "running begun"},
		{state(handover.Found, handover.Agreed), engine.Decision{Unblocked: []string{"a", "b"}}, "found agreed"},
	} {
		next := c.from.After(plan, c.decision)
		if got := fmt.Sprint(next[0].Stage, " ", next[1].Stage); got != c.want {
			t.Errorf("from %s and %s with %v ripe: got %s, want %s", c.from[0].Stage, c.from[1].Stage, c.decision.Unblocked, got, c.want)
		}
	}
}

func TestARenamedComponentHoldsEverything(t *testing.T) {
	renamed := engine.Plan{Nodes: []engine.Node{{ID: "a", Component: "a"}, {ID: "c", Component: "c"}}}
	got := state(handover.Running, handover.Agreed).RunByOthers(renamed)["c"]
	if !strings.Contains(got, "component b is no longer as it was") {
		t.Errorf("c, which may be b's release, waits for %q", got)
	}
	got = state(handover.Running, handover.Running).Conflict(renamed)
	if !strings.Contains(got, "b would be uninstalled before its takeover") {
		t.Errorf("while b's old owner waits, got %q", got)
	}
}

func TestOnlyWhatHasAnOwnerIsReturnedByAnOrphan(t *testing.T) {
	s := state(handover.Running, handover.Handed)
	s[1].InPlace = true
	if got := fmt.Sprint(s.Returned(true), s.Returned(false)); got != "[a] [a b]" {
		t.Errorf("got %s", got)
	}
}
