package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// timeline shows when each component that a revision released was under way.
type timeline struct {
	Revision v1alpha1.Revision
	// Took is the time so far, of the Allowed.
	Took, Allowed time.Duration
	Bars          []bar
	// Critical names the chain of components that the end has waited for.
	Critical []string
	// Length is that of the axis. Deadline is its place there, unless it is far beyond.
	Length   time.Duration
	Deadline string
}

type bar struct {
	part
	// X and Width are parts of the axis.
	X, Width string
	Took     time.Duration
	Critical bool
	end      time.Time
}

// startOf leaves out the time that a revision has waited at the gate.
func startOf(r v1alpha1.Revision) time.Time { return cmp.Or(r.PassedAt, r.RequestedAt) }

func timelineOf(r v1alpha1.Revision, parts []part, now time.Time) timeline {
	began, end := startOf(r), cmp.Or(r.FinishedAt, now)
	t := timeline{Revision: r, Took: end.Sub(began), Allowed: r.Deadline.Sub(began)}
	for _, p := range parts {
		// A component that has been unready since has lost the time at which it was first seen ready.
		lost := r.Phase == v1alpha1.PhaseReady && (p.Status.ReadyAt.IsZero() || p.Status.ReadyAt.After(end))
		if start := p.Status.StartedAt; !start.IsZero() && !start.After(end) && !lost {
			b := bar{part: p, end: slices.MinFunc([]time.Time{cmp.Or(p.Status.ReadyAt, end), end}, time.Time.Compare)}
			b.Took = b.end.Sub(start)
			t.Bars = append(t.Bars, b)
		}
	}
	slices.SortStableFunc(t.Bars, func(a, b bar) int { return a.Status.StartedAt.Compare(b.Status.StartedAt) })

	// A deadline that is far off would squeeze the bars into a corner.
	t.Length = max(t.Took, time.Second)
	if t.Allowed < 2*t.Length {
		t.Length = max(t.Length, t.Allowed)
	}
	place := func(d time.Duration) string { return fmt.Sprintf("%.1f%%", 100*d.Seconds()/t.Length.Seconds()) }
	if t.Allowed <= t.Length {
		t.Deadline = place(t.Allowed)
	}
	for i, b := range t.Bars {
		t.Bars[i].X = place(b.Status.StartedAt.Sub(began))
		t.Bars[i].Width = place(max(b.Took, t.Length/200))
	}
	t.markCritical(parts)
	return t
}

// markCritical goes back from the bar that ended last, each time to the dependency that did. Order passes through unchanged components.
func (t *timeline) markCritical(parts []part) {
	behind := map[string]map[string]bool{}
	for _, p := range parts {
		behind[p.Name] = map[string]bool{}
		for _, name := range p.DependsOn {
			maps.Copy(behind[p.Name], behind[name])
			behind[p.Name][name] = true
		}
	}
	for among := func(bar) bool { return true }; ; {
		var last *bar
		for i, b := range t.Bars {
			if among(b) && !b.Critical && (last == nil || b.end.After(last.end)) {
				last = &t.Bars[i]
			}
		}
		if last == nil {
			return
		}
		last.Critical = true
		t.Critical = slices.Insert(t.Critical, 0, last.Name)
		among = func(b bar) bool { return behind[last.Name][b.Name] }
	}
}
