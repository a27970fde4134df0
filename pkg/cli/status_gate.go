package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// awaited is empty unless the revision of s is at the gate.
func awaited(s v1alpha1.EnvironmentStatus) string {
	if !s.Phase.AtGate() {
		return ""
	}
	return s.Message
}

// waitingIn is nil unless a revision waits at the gate.
func waitingIn(s v1alpha1.EnvironmentStatus) *v1alpha1.WaitingRevision {
	if s.Gate == nil {
		return nil
	}
	return s.Gate.Waiting
}

func describeGate(g *v1alpha1.GateStatus) string {
	if g == nil {
		return ""
	}
	var parts []string
	if g.Approvals > 0 {
		parts = append(parts, "each change needs "+phrase.Count(g.Approvals, "approval"))
	}
	if g.Windows != nil {
		parts = append(parts, describeWindows(*g.Windows))
	}
	return strings.Join(parts, "; ")
}

// describeWindows keeps the offset of the windows' time zone, in which they were written.
func describeWindows(w v1alpha1.WindowStatus) string {
	switch {
	case w.Open && w.ClosesAt.IsZero():
		return "the window is open"
	case w.Open:
		return "the window is open until " + w.ClosesAt.Format(time.RFC3339)
	case w.OpensAt.IsZero():
		return phrase.Clause("no window opens again", w.Reason)
	}
	return phrase.Clause("closed until the next window opens at "+w.OpensAt.Format(time.RFC3339), w.Reason)
}

// briefGate is one word, and empty for an environment without a gate.
func briefGate(s v1alpha1.EnvironmentStatus) string {
	g := cmp.Or(s.Gate, &v1alpha1.GateStatus{})
	var parts []string
	switch {
	case g.Approvals == 0:
	case g.Waiting != nil:
		parts = append(parts, fmt.Sprintf("approvals:%d/%d", len(g.Waiting.Approvals), g.Approvals))
	default:
		parts = append(parts, fmt.Sprint("approvals:", g.Approvals))
	}
	switch w := g.Windows; {
	case w == nil:
	case w.Open:
		parts = append(parts, "open")
	case w.OpensAt.IsZero():
		parts = append(parts, "closed")
	default:
		parts = append(parts, "opens:"+w.OpensAt.Format(time.RFC3339))
	}
	return strings.Join(parts, ",")
}

// waitingFacts are what an approver needs to know beside the diff.
func waitingFacts(w v1alpha1.WaitingRevision) (facts [][]string) {
	if len(w.Authors) > 0 {
		facts = append(facts, []string{"Changed by:", strings.Join(w.Authors, ", ")})
	}
	for _, a := range w.Approvals {
		facts = append(facts, []string{"Approved by:", phrase.Clause(a.By+" at "+stamp(a.At), a.Reason)})
	}
	if w.Hotfix {
		facts = append(facts, []string{"Hotfix:", "it passes windows and suspensions"})
	}
	for _, how := range w.Loosens {
		facts = append(facts, []string{"Loosens:", how})
	}
	for _, ref := range w.Unpinned {
		facts = append(facts, []string{"Unpinned:", ref + ", which is resolved only when it is released"})
	}
	return facts
}

func approvalRow(a v1alpha1.Approval) []string { return []string{a.By, stamp(a.At), brief(a.Reason)} }
