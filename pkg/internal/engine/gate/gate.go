// Package gate says whether a revision may go, or what it waits for. It is pure.
package gate

import (
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Candidate is a revision, with all that could hold it.
type Candidate struct {
	Cause v1alpha1.Cause
	Holds Holds
	Rules Rules
	// Approvals counts those that its content has.
	Approvals int
	// Repair is set if it asks for nothing but what has been Ready here.
	Repair bool
	// Paused says which stopped rollout holds it.
	Paused string
	Now    time.Time
}

// Result is the gate's answer. A zero one says go.
type Result struct {
	// Phase is the environment's while the revision waits, and Message says for what.
	Phase   v1alpha1.Phase
	Message string
	// Due is when the clock alone may let it go.
	Due time.Time
}

// Open reports whether the revision may go.
func (r Result) Open() bool { return r.Phase == "" }

// Check says whether a revision may go, whatever made it. A way back is always open, and a hotfix needs only its approvals.
func Check(c Candidate) Result {
	hotfix := c.Cause == v1alpha1.CauseHotfix
	switch {
	case c.Cause == v1alpha1.CauseRollback:
		return Result{}
	case len(c.Holds) > 0 && !hotfix:
		return Result{Phase: v1alpha1.PhaseSuspended, Message: c.Holds.String()}
	case c.Repair:
		return Result{}
	}
	window := v1alpha1.WindowStatus{Open: true}
	if len(c.Rules.Windows) > 0 && !hotfix {
		window = WindowsAt(c.Rules.Windows, c.Now)
	}
	switch lacking := c.Rules.Approvals - c.Approvals; {
	case lacking > 0 && window.Open:
		return Result{Phase: v1alpha1.PhaseAwaitingApproval, Message: awaited(lacking, c.Approvals)}
	case lacking > 0:
		return Result{Phase: v1alpha1.PhaseAwaitingApproval, Message: awaited(lacking, c.Approvals) + ", and then for " + Opening(window)}
	case c.Paused != "" && !hotfix:
		return Result{Phase: v1alpha1.PhaseAwaitingWindow, Message: "waits while " + c.Paused}
	case !window.Open:
		return Result{Phase: v1alpha1.PhaseAwaitingWindow, Message: "waits for " + Opening(window), Due: window.OpensAt}
	}
	return Result{}
}

func awaited(lacking, given int) string {
	if given > 0 {
		return "waits for " + phrase.Count(lacking, "more approval")
	}
	return "waits for " + phrase.Count(lacking, "approval")
}

// Opening names the window that ends a closed time, as in "the window that opens on Mon 2027-01-04 09:00 CET".
func Opening(w v1alpha1.WindowStatus) string {
	text := "a window, of which none is ahead"
	if !w.OpensAt.IsZero() {
		text = "the window that opens on " + w.OpensAt.Format("Mon 2006-01-02 15:04 MST")
	}
	if w.Reason != "" {
		return fmt.Sprintf("%s (closed for: %s)", text, w.Reason)
	}
	return text
}
