package v1alpha1

import (
	"strconv"
	"time"
)

const (
	// KindRollout is the kind of a rollout's events, whose name is its number.
	KindRollout = "Rollout"
	// CurrentRollout stands for a tenant's only unfinished rollout, or else its newest.
	CurrentRollout = "current"
)

// RolloutRequest carries a version, or what an environment runs, to environments of one stack.
type RolloutRequest struct {
	Selection
	// Name, if given, can stand for the rollout's number.
	Name string `json:"name,omitempty"`
	// Exactly one of StackVersion and From is given.
	StackVersion int    `json:"stackVersion,omitempty"`
	From         string `json:"from,omitempty"`
	// Waves are cumulative counts or percentages. The default is "1,10%,100%".
	Waves string `json:"waves,omitempty"`
	// Concurrency is the most targets that are released at once. The default is 5.
	Concurrency int `json:"concurrency,omitempty"`
	// Soak is how long a wave must stay Healthy. The default is a minute, and "0" is no time.
	Soak Duration `json:"soak,omitempty"`
	// MaxFailures is how many targets may fail without halting the rollout.
	MaxFailures  int  `json:"maxFailures,omitempty"`
	AllowReplace bool `json:"allowReplace,omitempty"`
	DryRun       bool `json:"dryRun,omitempty"`
	// Rendered is that of [ChangeOptions].
	Rendered bool `json:"rendered,omitempty"`
	// AllowDifferences is that of a [PromoteRequest], and goes with From.
	AllowDifferences []string `json:"allowDifferences,omitempty"`
	// UndoHotfix is that of a [PromoteRequest]. It covers the values that the targets have at the start.
	UndoHotfix bool `json:"undoHotfix,omitempty"`
}

// ResumeRolloutRequest lets a paused or halted rollout go on.
type ResumeRolloutRequest struct {
	// MaxFailures, if given, replaces the rollout's.
	MaxFailures *int `json:"maxFailures,omitempty"`
}

// UndoRolloutRequest starts the rollout that takes another one back.
type UndoRolloutRequest struct {
	AllowReplace bool `json:"allowReplace,omitempty"`
	DryRun       bool `json:"dryRun,omitempty"`
	// Rendered is that of [ChangeOptions].
	Rendered bool `json:"rendered,omitempty"`
}

// RolloutPhase is the state of a rollout.
type RolloutPhase string

// A rollout is Paused by a user and Halted by failures. Either can be resumed.
const (
	RolloutRunning RolloutPhase = "Running"
	RolloutPaused  RolloutPhase = "Paused"
	RolloutHalted  RolloutPhase = "Halted"
	RolloutDone    RolloutPhase = "Done"
	RolloutAborted RolloutPhase = "Aborted"
)

// Finished reports whether the rollout will release nothing more, and has let go of its targets.
func (p RolloutPhase) Finished() bool { return p == RolloutDone || p == RolloutAborted }

// Rollout is one change on its way through many environments.
type Rollout struct {
	Tenant   string `json:"tenant"`
	Number   int    `json:"number"`
	Name     string `json:"name,omitempty"`
	Stack    string `json:"stack"`
	Selector string `json:"selector,omitempty"`
	// A rollout either has a Cargo, or Undoes the rollout of that number.
	Cargo  Cargo `json:"cargo,omitzero"`
	Undoes int   `json:"undoes,omitempty"`

	// Waves has, for each, how many targets have the change when it ends.
	Waves        []int `json:"waves"`
	Concurrency  int   `json:"concurrency"`
	SoakSeconds  int   `json:"soakSeconds"`
	MaxFailures  int   `json:"maxFailures"`
	AllowReplace bool  `json:"allowReplace,omitempty"`

	AllowDifferences []string `json:"allowDifferences,omitempty"`

	// Approvals count for each target whose revision has nothing but the rollout's change.
	Approvals []Approval `json:"approvals,omitempty"`

	Phase   RolloutPhase `json:"phase"`
	Message string       `json:"message,omitempty"`
	// Lacking names the targets that have failed or were skipped, once the rollout is Done.
	Lacking []string `json:"lacking,omitempty"`
	// Wave is the one under way, from 1.
	Wave int `json:"wave"`
	// Targets come in the order of their turns.
	Targets []RolloutTarget `json:"targets"`
	// Rendered is there if a dry run has asked for it.
	Rendered []RenderedChange `json:"rendered,omitempty"`

	StartedBy  string    `json:"startedBy"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	// Cursor changes whenever the rollout does. A request that passes it back waits for the next change.
	Cursor string `json:"cursor,omitempty"`
}

// Ref gives the rollout's number as routes and commands take it.
func (r Rollout) Ref() string { return strconv.Itoa(r.Number) }

// Succeeded reports whether the rollout is Done, and every target has the change.
func (r Rollout) Succeeded() bool {
	return r.Phase == RolloutDone && len(r.In(TargetDone)) == len(r.Targets)
}

// In names the targets that are in a phase.
func (r Rollout) In(phase TargetPhase) []string {
	var names []string
	for _, t := range r.Targets {
		if t.Phase == phase {
			names = append(names, t.Environment)
		}
	}
	return names
}

// TargetPhase is the state of one environment in a rollout.
type TargetPhase string

// A target is Pending, Releasing, Soaking and then Done, unless it has Failed or is Skipped.
const (
	TargetPending   TargetPhase = "Pending"
	TargetWaiting   TargetPhase = "Waiting"
	TargetReleasing TargetPhase = "Releasing"
	TargetSoaking   TargetPhase = "Soaking"
	TargetDone      TargetPhase = "Done"
	TargetFailed    TargetPhase = "Failed"
	TargetSkipped   TargetPhase = "Skipped"
)

// RolloutTarget is one environment of a rollout.
type RolloutTarget struct {
	Environment string `json:"environment"`
	Cluster     string `json:"cluster"`
	// Follows is set if it followed the stack's newest version at the start, and so got that without a wave.
	Follows bool `json:"follows,omitempty"`
	// Left says, as of the start, which of its components the cargo does not reach.
	Left []string `json:"left,omitempty"`
	// Wave is a forecast while the target is Pending.
	Wave    int         `json:"wave"`
	Phase   TargetPhase `json:"phase"`
	Message string      `json:"message,omitempty"`
	// Revision is the one that brought the change. It is zero until then.
	Revision     int       `json:"revision,omitempty"`
	HealthySince time.Time `json:"healthySince,omitzero"`
}
