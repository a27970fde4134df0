package engine

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	// FailureGrace is how long an error that is retried for ever must last to be a failure.
	FailureGrace = 30 * time.Second
	// retryPause keeps an attempt that expires at once from being repeated without rest.
	retryPause = 10 * time.Second
)

// Input is all that a decision depends on.
type Input struct {
	Revision  Revision
	State     State
	Inventory Inventory
	Observed  Observations
	Slots     Slots
	// Suspended makes no new write pending once the revision has its verdict. One that is pending already is still carried out.
	Suspended bool
	// Restarting holds the nodes whose Pods are being replaced on purpose, and until when those count as starting.
	Restarting map[ID]time.Time
	// RunByOthers holds the components that others still run, and what their release waits for.
	RunByOthers map[string]string
	// Orphan has a teardown leave all that runs. Returned names components that it leaves to others in any case.
	Orphan   bool
	Returned []string
	// RootCauses are those that have been found for the nodes that are not ready.
	RootCauses map[ID]RootCause
	// Blocker, if set, keeps any new release or removal from becoming pending. One that is Stalled fails the revision.
	Blocker *Refusal
	Now     time.Time
}

// RootCause is what keeps a node from being ready.
type RootCause struct {
	Summary string
	// Lasting is set if it has outlasted the plan's FailAfter, and so fails the node.
	Lasting bool
}

// State is how far one revision has come.
type State struct {
	// Phase leaves Progressing once, and Message and FinishedAt are fixed with it.
	Phase      v1alpha1.Phase
	Message    string
	FinishedAt time.Time
	// ReadyAt is when everything was first ready, which may follow a failure.
	ReadyAt time.Time
	Nodes   map[ID]Progress
}

// Concluded returns s with its verdict.
func (s State) Concluded(phase v1alpha1.Phase, message string, now time.Time) State {
	return State{Phase: phase, Message: message, FinishedAt: now, ReadyAt: s.ReadyAt, Nodes: s.Nodes}
}

// Progress is what one revision remembers of one node. Its JSON form is stored.
type Progress struct {
	StartedAt time.Time `json:"startedAt,omitzero"`
	RetriedAt time.Time `json:"retriedAt,omitzero"`
	// ReadyAt is set while the node counts as ready at this revision.
	ReadyAt      time.Time `json:"readyAt,omitzero"`
	FailingSince time.Time `json:"failingSince,omitzero"`
	// WasReady outlasts ReadyAt. From then on only the deadline limits the node.
	WasReady bool `json:"wasReady,omitempty"`
	// Redone is set once the node has been asked to put back what it has lost.
	Redone bool `json:"redone,omitempty"`
	// Failure is Failed or TimedOut, from then until the node is ready.
	Failure v1alpha1.Phase `json:"failure,omitempty"`
	// Lasted is set if that was for a lasting root cause, and not for an error of the node's own.
	Lasted bool `json:"lasted,omitempty"`
	// Wait does not count against the node's timeout, or against the deadline.
	Wait Wait `json:"wait,omitzero"`
	// Message and Problem are those of the last condition that had something to say.
	Message string  `json:"message,omitempty"`
	Problem Problem `json:"problem,omitzero"`
}

// Erred reports whether the node has failed with an error, which Message has.
func (p Progress) Erred() bool { return p.Failure == v1alpha1.PhaseFailed && !p.Lasted }

func (p Progress) ready() bool { return !p.ReadyAt.IsZero() }

// Report is what users are shown. Its JSON form is stored.
type Report struct {
	Health v1alpha1.Health `json:"health"`
	// Notice speaks of what belongs to no component, such as the namespace.
	Notice     string                     `json:"notice,omitempty"`
	Components []v1alpha1.ComponentStatus `json:"components"`
	// Problems go with the messages of Components, by name.
	Problems map[string]Problem `json:"problems,omitempty"`
	// Left names the components that a rollback has spared.
	Left []string `json:"left,omitempty"`
	// Postponed is how far waits for earlier attempts have moved the revision's deadline.
	Postponed time.Duration `json:"postponed,omitempty"`
	// InFlight counts the slots that the environment holds, and Queued is set if it waits for another.
	InFlight int  `json:"inFlight,omitempty"`
	Queued   bool `json:"queued,omitempty"`
}

// Decision is the outcome of [Decide] or [Teardown].
type Decision struct {
	State  State
	Report Report
	// Inventory is to be stored before any write is carried out.
	Inventory Inventory
	// Writes are the entries whose pending write is to be carried out, in this order.
	Writes []Entry
	// Recheck names nodes that would fail, but were not observed fresh. They
	// have not been failed; the caller observes them fresh and decides again.
	Recheck []ID
	// Unblocked names the awaited components that would be released now.
	Unblocked []string
	// AtFault is set by the decision that finds the revision at fault.
	AtFault bool
	// Fetches say where the tracked references lead.
	Fetches []Fetch
	// RequeueAt is when time alone may change the decision. It is zero for never.
	RequeueAt time.Time
}
