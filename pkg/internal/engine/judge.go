package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// judge brings the progress of each delivered node up to date.
func (p *pass) judge() {
	for _, n := range p.in.Revision.Plan.Nodes {
		e, ok := p.delivered(n)
		if !ok {
			p.restart(n.ID)
			continue
		}
		verdict, message := p.verdict(e)
		progress := p.advance(p.nodes[n.ID], verdict, message)
		if failure := p.failure(e, progress, verdict); failure != "" && p.confirmed(e) {
			progress.Failure = failure
		}
		if verdict == Ready {
			p.proven(e)
		}
		p.nodes[n.ID] = progress
	}
}

// verdict is the observed one, except that a reference which has its pin can hold nothing up, nor can what is waived.
func (p *pass) verdict(e Entry) (Verdict, string) {
	if p.waived(e.Node) || p.needless(e) || e.Tracker() && !e.Awaited && p.seen(e).Presence == Intact {
		return Ready, ""
	}
	verdict, message := p.observed(e)
	return p.withValues(e, verdict, message)
}

// observed folds a refused write and a missing or altered object into the driver's verdict.
func (p *pass) observed(e Entry) (Verdict, string) {
	if e.Refusal != nil {
		return e.Refusal.Verdict, e.Refusal.Message
	}
	switch o := p.seen(e); {
	case o.Presence == Unseen:
		return Working, o.Message
	case o.Presence == Absent:
		return Unready, fmt.Sprintf("%s is missing, and will be put back", e.ID)
	case o.Presence == Terminating:
		return Unready, o.Message
	case o.Verdict != Suspended && (o.Presence == Edited || o.Digest != e.Digest):
		return Unready, cmp.Or(o.Drift, fmt.Sprintf("%s was changed by someone else, and will be put back", e.ID))
	case o.Verdict == Ready:
		return p.proof(e, o)
	default:
		return o.Verdict, o.Message
	}
}

func (p *pass) advance(progress Progress, verdict Verdict, message string) Progress {
	switch verdict {
	case Ready:
		return Progress{StartedAt: progress.StartedAt, ReadyAt: cmp.Or(progress.ReadyAt, p.in.Now), WasReady: true, Message: message, Wait: progress.Wait}
	case Working:
		// Between two attempts, the last result says more than "in progress".
		if !progress.ready() && progress.FailingSince.IsZero() && progress.Failure != v1alpha1.PhaseFailed {
			progress.Message = cmp.Or(message, progress.Message)
		}
		return progress
	case Failing:
		progress.FailingSince = cmp.Or(progress.FailingSince, p.in.Now)
	default:
		progress.FailingSince = time.Time{}
	}
	progress.ReadyAt, progress.Message = time.Time{}, message
	return progress
}

// failure returns the phase in which a node newly fails, if it does.
func (p *pass) failure(e Entry, progress Progress, verdict Verdict) v1alpha1.Phase {
	if progress.ready() || progress.Failure != "" {
		return ""
	}
	// An earlier revision's failure is not this one's: the node gets its retry first.
	if e.Revision == p.in.Revision.Number {
		if verdict == Stalled || verdict == Failing && p.reached(progress.FailingSince.Add(Grace)) {
			return v1alpha1.PhaseFailed
		}
	}
	// Deadlines limit the rollout, not the repairs that come after it.
	if !p.out.State.ReadyAt.IsZero() {
		return ""
	}
	if p.reached(p.in.Revision.Deadline) || p.overdue(e.Node, progress) {
		return v1alpha1.PhaseTimedOut
	}
	return ""
}

// overdue reports whether n has used up its own timeout, and otherwise asks to be woken then.
func (p *pass) overdue(n Node, progress Progress) bool {
	running := n.Timeout > 0 && !progress.StartedAt.IsZero() && !progress.WasReady
	return running && p.reached(progress.StartedAt.Add(n.Timeout+progress.Wait.excused()))
}

// confirmed reports whether e was observed fresh, and otherwise asks for that.
func (p *pass) confirmed(e Entry) bool {
	fresh := p.seen(e).Fresh
	if !fresh && !slices.Contains(p.out.Recheck, e.ID) {
		p.out.Recheck = append(p.out.Recheck, e.ID)
	}
	return fresh
}

// conclude gives the revision its verdict, once there is one.
func (p *pass) conclude() {
	state := &p.out.State
	if p.complete() {
		if state.Phase == v1alpha1.PhaseProgressing {
			state.Phase, state.FinishedAt = v1alpha1.PhaseReady, p.in.Now
		}
		if p.releasing() {
			state.ReadyAt = cmp.Or(state.ReadyAt, p.in.Now)
		}
		return
	}
	if state.Phase != v1alpha1.PhaseProgressing || len(p.out.Recheck) > 0 {
		return
	}
	if o := p.in.Obstacle; o != nil && o.Verdict == Stalled {
		state.Phase, state.Message, state.FinishedAt = v1alpha1.PhaseFailed, o.Message, p.in.Now
		return
	}
	for _, phase := range []v1alpha1.Phase{v1alpha1.PhaseFailed, v1alpha1.PhaseTimedOut} {
		if message := p.failures(phase); message != "" {
			state.Phase, state.Message, state.FinishedAt = phase, message, p.in.Now
			p.out.Undo = p.atFault()
			return
		}
	}
	if p.reached(p.in.Revision.Deadline) {
		if message, sure := p.unfinished(); sure {
			state.Phase, state.Message, state.FinishedAt = v1alpha1.PhaseTimedOut, message, p.in.Now
		}
	}
}

func (p *pass) allReady() bool {
	return !slices.ContainsFunc(p.in.Revision.Plan.Nodes, func(n Node) bool { return !p.nodes[n.ID].ready() })
}

// complete reports whether the plan is ready and nothing else is left.
func (p *pass) complete() bool {
	return p.allReady() && !p.inv.has(func(e Entry) bool { return e.Exposed || p.leaving(e) })
}

// failures names the nodes that failed in the given phase, with the first one's message.
func (p *pass) failures(phase v1alpha1.Phase) string {
	var names []string
	var first Node
	for _, n := range p.in.Revision.Plan.Nodes {
		if p.nodes[n.ID].Failure == phase {
			if names = append(names, n.name()); len(names) == 1 {
				first = n
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	verb := " failed"
	if phase == v1alpha1.PhaseTimedOut {
		verb = " timed out"
	}
	return phrase.Clause(phrase.List(names)+verb, p.message(first))
}

// unfinished says what the deadline found undone, when no node was in flight to blame.
func (p *pass) unfinished() (message string, sure bool) {
	sure = true
	for _, e := range p.inv.Entries() {
		if e.Removing {
			sure = p.confirmed(e) && sure
			message = cmp.Or(message, phrase.Clause(e.name()+" was not removed in time", p.removalMessage(e)))
		}
	}
	if i := slices.IndexFunc(p.in.Revision.Plan.Nodes, func(n Node) bool { return p.awaited(n) != "" }); message == "" && i >= 0 {
		n := p.in.Revision.Plan.Nodes[i]
		message = phrase.Clause(n.name()+" was not taken over in time", p.awaited(n))
	}
	if message == "" && p.in.Obstacle != nil {
		message = p.in.Obstacle.Message
	}
	if message == "" && p.full() {
		message = "the deadline passed while " + p.waitingForSlot()
	}
	return cmp.Or(message, "the deadline passed before every step was taken"), sure
}

func (n Node) name() string { return cmp.Or(sentence("/", n.Component, n.Part), string(n.ID)) }

// sentence joins the parts that are not empty.
func sentence(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
