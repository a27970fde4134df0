package engine

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Presence says whether the live thing is there, and as it was written.
type Presence int

const (
	// Unseen is no knowledge: the last write has not arrived, or nothing was observed.
	Unseen Presence = iota
	// Absent is known not to exist.
	Absent
	// Intact is as the last write left it.
	Intact
	// Edited was changed by someone else.
	Edited
	// Terminating is on its way out.
	Terminating
)

// Status says how the live thing is doing at its present spec.
type Status string

const (
	// Working has no result yet. It does not revoke an earlier Ready, because
	// Flux passes through this state on every periodic run.
	Working Status = "working"
	// Ready has succeeded.
	Ready Status = "ready"
	// Unready has not succeeded, and is being tried again.
	Unready Status = "unready"
	// Expired has been given up, although another attempt may succeed.
	Expired Status = "expired"
	// Failing is tried again for ever, but seldom heals. It is a failure if it lasts.
	Failing Status = "failing"
	// Stalled has failed for good.
	Stalled Status = "stalled"
	// Suspended was paused by a person.
	Suspended Status = "suspended"
)

// Problem is a fault as data. It is set where the fault is found, and travels beside the message that describes it,
// so that nobody has to read that. It is zero if the cause is not known there. Its JSON form is stored, so it holds no secret.
type Problem struct {
	Reason  v1alpha1.Reason `json:"reason,omitempty"`
	Summary string          `json:"summary,omitempty"`
	Remedy  string          `json:"remedy,omitempty"`
	// IfLate is set for work that is still under way. It is a fault only once the node has run out of time.
	IfLate bool `json:"ifLate,omitempty"`
	// InPods is set, in place of a reason, if a workload or a Job has failed. Its Pods have the cause.
	InPods bool `json:"inPods,omitempty"`
}

// RetryCommand stands in a remedy for the command that retries the environment, and $namespace for its namespace.
// Whoever shows the remedy fills both in.
const RetryCommand = "$retry"

// Condition is a status with its explanation. Its JSON form is stored, and so keeps the key "verdict".
type Condition struct {
	Status  Status  `json:"verdict"`
	Message string  `json:"message"`
	Problem Problem `json:"problem,omitzero"`
}

// Observations are those of an inventory.
type Observations map[ID]Observation

// Observation is what a driver sees of one node.
type Observation struct {
	// Receipt is the receipt of the newest write that this observation reflects.
	Receipt Receipt
	// Fresh is set if it was read from the source just now, not from a cache.
	Fresh bool

	Presence Presence
	// Drift says how an Edited thing differs, if it was not someone's edit.
	Drift string
	// Digest is the one that the live thing carries.
	Digest  string
	Status  Status
	Message string
	Problem Problem
	// NotStarted is set while nothing shows that anyone has started on the present spec.
	NotStarted bool
	// Inconclusive is set while running out of time would say nothing against the revision.
	Inconclusive bool
	// PriorAttempt is the timeout of an attempt that must end before that, or zero if there is none.
	PriorAttempt time.Duration
	// NeverDeployed is set for a Helm release that has yet to succeed.
	NeverDeployed bool
	// SourceRevision is what a source has fetched, or stands for what a Secret holds.
	SourceRevision string

	// Chart is the name in the Chart.yaml that a source has fetched, or that a release runs, where Flux tells it.
	Chart string

	// Applied is when a release was last applied, by the cluster's clock.
	Applied time.Time
	// Objects names the things that the node has made, where that is known.
	Objects []string
	ContentStatus
}

// ContentStatus is how the things that a node has made are doing. It is empty if all is well.
type ContentStatus struct {
	// NotRunning says why they do not show that the node's spec runs.
	NotRunning *Condition
	// Degraded describes those that are at fault. Repairable is the part of that, or of NotRunning, which a [Redo] can mend.
	Degraded, Repairable string
	// Unavailable describes those that lack something which may come by itself, such as a Pod.
	Unavailable string
	// Starting is when the oldest of the Pods that are not ready was made.
	Starting time.Time
	// Unreadable says which cannot be seen.
	Unreadable string
	// HealthProblem is that of Degraded, or else of Unavailable. RepairProblem is that of Repairable.
	HealthProblem, RepairProblem Problem
}

// Exists reports whether the live thing is there, and is not being deleted.
func (o Observation) Exists() bool { return o.Presence == Intact || o.Presence == Edited }

func (o Observation) condition(status Status) Condition {
	return Condition{status, o.Message, o.Problem}
}
