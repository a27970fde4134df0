package v1alpha1

import "time"

// Phase is the state of a revision or a component.
type Phase string

// A revision is Progressing, and then once Ready, Failed, TimedOut, Superseded or
// RolledBack. Only components are Waiting or Blocked. An environment on its
// way out, and a component that has left the model, are Deleting.
const (
	PhaseWaiting     Phase = "Waiting"
	PhaseProgressing Phase = "Progressing"
	PhaseReady       Phase = "Ready"
	PhaseFailed      Phase = "Failed"
	PhaseTimedOut    Phase = "TimedOut"
	PhaseBlocked     Phase = "Blocked"
	PhaseSuperseded  Phase = "Superseded"
	PhaseDeleting    Phase = "Deleting"
)

// A revision has one of these before it is Progressing, while the environment's gate holds it. It has no deadline until then.
const (
	PhaseAwaitingApproval Phase = "AwaitingApproval"
	PhaseAwaitingWindow   Phase = "AwaitingWindow"
)

// PhaseRejected ends a revision that an approver has turned down.
const PhaseRejected Phase = "Rejected"

// AtGate reports whether p is that of a revision which waits for an approval or a window.
func (p Phase) AtGate() bool { return p == PhaseAwaitingApproval || p == PhaseAwaitingWindow }

// A status has one of these in place of its revision's phase, where that would
// pass for the documents being what runs: after a rollback by hand, and while a
// stored change waits for a suspension to end.
const (
	PhaseRolledBack Phase = "RolledBack"
	PhaseSuspended  Phase = "Suspended"
)

// Health says whether what was released is running now.
type Health string

// The states of health.
const (
	HealthHealthy  Health = "Healthy"
	HealthDegraded Health = "Degraded"
	HealthUnknown  Health = "Unknown"
)

// EnvironmentStatus is the status of an environment and its newest revision.
type EnvironmentStatus struct {
	Tenant       string  `json:"tenant"`
	Name         string  `json:"name"`
	Stack        string  `json:"stack"`
	StackVersion int     `json:"stackVersion"`
	Cluster      string  `json:"cluster"`
	Namespace    string  `json:"namespace"`
	Manager      Manager `json:"manager,omitempty"`
	// UID tells the environment from others that have had its name.
	UID string `json:"uid,omitempty"`

	// RequestedRevision is the revision that Phase, Message and Deadline speak of.
	RequestedRevision int `json:"requestedRevision"`
	// ActiveRevision is the one that the cluster runs. It lags while the
	// requested one is not rendered, is 0 before the first, and is ahead after a rollback.
	ActiveRevision int `json:"activeRevision"`

	Phase   Phase  `json:"phase"`
	Message string `json:"message,omitempty"`
	Health  Health `json:"health"`
	// RootCauses are those of what is wrong now, as far as they are known. Those of failures come first.
	RootCauses []RootCause `json:"rootCauses,omitempty"`
	// Lacks are the tested images that a promoted revision does not run, though it is Ready. Lists leave them out.
	Lacks []Lack `json:"lacks,omitempty"`
	// Warning names what keeps stackbridge from acting or from seeing, such as
	// an unreachable cluster or a namespace that needs adopting.
	Warning string `json:"warning,omitempty"`
	// NeedsAdoption is set while the namespace is not the environment's. Phase then says nothing of what runs there.
	NeedsAdoption bool `json:"needsAdoption,omitempty"`
	// Reload names the secrets that have changed, and what the restart of their dependents waits for.
	Reload string `json:"reload,omitempty"`

	RequestedAt time.Time `json:"requestedAt"`
	// PassedAt is when the gate let the revision go, if it had to wait.
	PassedAt time.Time `json:"passedAt,omitzero"`
	// Deadline is zero for a revision that has not passed the gate.
	Deadline time.Time `json:"deadline,omitzero"`
	ReadyAt  time.Time `json:"readyAt,omitzero"`
	// ExpiresAt is set if the environment has a ttl, until its deletion begins.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// ExpiryWaitsFor names the environments that use this one. It does not expire before they have gone.
	ExpiryWaitsFor []string `json:"expiryWaitsFor,omitempty"`
	// ExpiryHeld says what else keeps an environment whose time is up.
	ExpiryHeld string `json:"expiryHeld,omitempty"`
	// Commit is the newest commit of this revision, or of the rollback that has undone it, under Git delivery.
	Commit string `json:"commit,omitempty"`

	// URLs are those of the environment's Ingresses and HTTPRoutes, in order.
	URLs []string `json:"urls,omitempty"`
	// HostWarnings name hosts that another environment claims too. They hold nothing up.
	HostWarnings []string `json:"hostWarnings,omitempty"`

	// ObjectWarnings name objects that another environment has too, or that a failed revision has yet to delete. Lists leave them out.
	ObjectWarnings []string `json:"objectWarnings,omitempty"`
	// UnusedClaims are the volume claims that components have left. Lists leave them out.
	UnusedClaims []UnusedClaim `json:"unusedClaims,omitempty"`

	Suspension *Suspension     `json:"suspension,omitempty"`
	Rollback   *RollbackStatus `json:"rollback,omitempty"`
	Pins       []PinStatus     `json:"pins,omitempty"`
	Overrides  []Override      `json:"overrides,omitempty"`
	// Gate is set if the environment has approvals or windows, or a revision that waits for them.
	Gate *GateStatus `json:"gate,omitempty"`
	// Promotion is set if the environment has promoteFrom.
	Promotion *PromotionStatus `json:"promotion,omitempty"`
	// Holds are all that keep the environment suspended, oldest first.
	Holds []Hold `json:"holds,omitempty"`
	// SetAside is what rollbacks have undone, and the stored documents still have.
	SetAside []SetAside `json:"setAside,omitempty"`

	// Components come in release order, and after a rollback are the rollback's. Lists of environments leave them out.
	Components []ComponentStatus `json:"components"`
	// Findings are what was wrong when the revision failed or timed out. Lists leave them out.
	Findings []Diagnosis `json:"findings,omitempty"`
	// Handovers are those of a takeover. Each is listed until its old file has left Git.
	Handovers []Handover `json:"handovers,omitempty"`
	// Retained names removed components whose workloads were left running.
	Retained []string `json:"retained,omitempty"`
	// Leftovers are what stays if the environment is deleted. Lists leave them out.
	Leftovers []Leftover `json:"leftovers,omitempty"`

	// ObservedAt is the server's clock, against which Deadline is read.
	ObservedAt time.Time `json:"observedAt"`
	// Cursor changes whenever the status does. A request that passes it back waits for the next change.
	Cursor string `json:"cursor"`
}

// RootCause gives the first root cause in one line. It is empty if none is known.
func (s EnvironmentStatus) RootCause() string {
	if len(s.RootCauses) == 0 {
		return ""
	}
	return s.RootCauses[0].String()
}

// ComponentStatus is the status of one component.
type ComponentStatus struct {
	Name  string `json:"name"`
	Phase Phase  `json:"phase"`
	// Message is Flux's own where there is one.
	Message string `json:"message"`
	Health  Health `json:"health"`
	// BlockedBy names the failed components that a Blocked one waits behind.
	BlockedBy []string `json:"blockedBy,omitempty"`
	// Applications are those of a springConfig component. The other fields speak of the first that is not ready.
	Applications []ApplicationStatus `json:"applications,omitempty"`
	// Contents are absent until something of the component has been seen.
	Contents Contents `json:"contents,omitzero"`
	// StartedAt is when the component was released. It is zero if this revision left it as it was.
	StartedAt time.Time `json:"startedAt,omitzero"`
	ReadyAt   time.Time `json:"readyAt,omitzero"`
}

// Revision is one entry of an environment's history.
type Revision struct {
	Number       int    `json:"number"`
	StackVersion int    `json:"stackVersion"`
	Cause        Cause  `json:"cause"`
	RequestedBy  string `json:"requestedBy"`
	// Reason is what its author gave as one.
	Reason  string `json:"reason,omitempty"`
	Phase   Phase  `json:"phase"`
	Message string `json:"message,omitempty"`
	// Commit is the revision's newest commit, under Git delivery.
	Commit string `json:"commit,omitempty"`
	// Restores is the revision that a rollback returns to.
	Restores int `json:"restores,omitempty"`
	// UndoneBy is the rollback that has undone this revision's change.
	UndoneBy int   `json:"undoneBy,omitempty"`
	Pins     []Pin `json:"pins,omitempty"`
	// Approvals are those that it has had.
	Approvals []Approval `json:"approvals,omitempty"`

	RequestedAt time.Time `json:"requestedAt"`
	// PassedAt is when the gate let it go, if it had to wait.
	PassedAt time.Time `json:"passedAt,omitzero"`
	// Deadline is zero for one that has not passed the gate.
	Deadline time.Time `json:"deadline,omitzero"`
	// FinishedAt is when the verdict was given.
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	// ReadyAt can follow a failure, under onFailure: continue.
	ReadyAt time.Time `json:"readyAt,omitzero"`
}

// Cause says why a revision was made.
type Cause string

// The causes of a revision: a changed document of either kind, a reference that has moved, a change in what is borrowed, or a command.
const (
	CauseEnvironment Cause = "environment"
	CauseStack       Cause = "stack"
	CauseCluster     Cause = "cluster"
	CauseUpdate      Cause = "update"
	CauseLender      Cause = "lender"
	CauseRefresh     Cause = "refresh"
	CauseSet         Cause = "set"
	CauseUnset       Cause = "unset"
	CausePromote     Cause = "promote"
	CauseRollout     Cause = "rollout"
	CauseRollback    Cause = "rollback"
	CauseResume      Cause = "resume"
	CauseRetry       Cause = "retry"
	CauseAdopt       Cause = "adopt"
	CauseHotfix      Cause = "hotfix"
)

// StackStatus sums up a Stack.
type StackStatus struct {
	Tenant  string  `json:"tenant"`
	Name    string  `json:"name"`
	Manager Manager `json:"manager,omitempty"`
	// Version is the newest one.
	Version      int       `json:"version"`
	Environments int       `json:"environments"`
	UpdatedAt    time.Time `json:"updatedAt"`
}

// ClusterStatus sums up a Cluster.
type ClusterStatus struct {
	Name    string  `json:"name"`
	Manager Manager `json:"manager,omitempty"`
	// Delivery is "direct" or "git".
	Delivery     string `json:"delivery"`
	Reachable    bool   `json:"reachable"`
	FluxVersion  string `json:"fluxVersion,omitempty"`
	Message      string `json:"message,omitempty"`
	Environments int    `json:"environments"`
}
