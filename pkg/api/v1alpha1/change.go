package v1alpha1

import "time"

// ChangeOptions are those of every request that can make revisions.
type ChangeOptions struct {
	// AllowReplace consents to the losses that a diff lists.
	AllowReplace bool `json:"allowReplace,omitempty"`
	// DryRun gives the result, and stores nothing.
	DryRun bool `json:"dryRun,omitempty"`
	// Rendered has a dry run also render the charts and overlays that change.
	Rendered bool `json:"rendered,omitempty"`
	// Expect is the Digest of a dry run. The request is refused if it would now do something else.
	Expect string `json:"expect,omitempty"`
}

// ChangeResult says what a request has set going, or would.
type ChangeResult struct {
	// Revisions has the one to wait for of each environment, whether or not this request made it.
	Revisions []RevisionRef `json:"revisions"`
	// Diffs has one for each new revision, and for each change that waits behind a suspension.
	Diffs []Diff `json:"diffs,omitempty"`
	// Rendered is there if it was asked for.
	Rendered []RenderedChange `json:"rendered,omitempty"`
	// Digest stands for Diffs.
	Digest string `json:"digest,omitempty"`
}

// Selection picks environments of one tenant, either by name or by label.
type Selection struct {
	Environments []string `json:"environments,omitempty"`
	// Selector is a Kubernetes label selector, such as "stage=prod,region!=eu".
	Selector string `json:"selector,omitempty"`
}

// SuspendRequest asks that environments be left as they are.
type SuspendRequest struct {
	Selection
	Reason string `json:"reason,omitempty"`
	// Until ends the hold by itself, as a resume would that keeps what is set aside.
	Until time.Time `json:"until,omitzero"`
}

// ResumeRequest ends one hold of each environment, and releases what has waited if that was the last.
// By name it also brings back what is set aside, unless it ends a freeze.
type ResumeRequest struct {
	Selection
	// Hold is the number of the one to end, where one environment is named. It defaults to the caller's own, or the newest.
	Hold int `json:"hold,omitempty"`
	// KeepAside leaves what is set aside where it is.
	KeepAside bool `json:"keepAside,omitempty"`
	ChangeOptions
}

// Suspension keeps an environment from getting revisions and repairs. It sums up the holds:
// By, At and Reason are those of the first freeze, or else of the first rollback.
type Suspension struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
	// Rollback is set if only a rollback has suspended it. Any other suspension is a freeze, which holds deletion and expiry too.
	Rollback bool `json:"rollback,omitempty"`
	// Pending is set while a stored change waits for the suspension to end.
	Pending bool `json:"pending,omitempty"`
}

// RollbackRequest returns an environment to an earlier revision, and suspends it.
type RollbackRequest struct {
	// To defaults to the last ready revision that differs from the active one.
	To     int    `json:"to,omitempty"`
	Reason string `json:"reason,omitempty"`
	ChangeOptions
}

// RollbackStatus is the rollback that has followed the revision of a status, or that is this revision.
type RollbackStatus struct {
	// Revision is the rollback's own, and Restores the one that it returns to.
	Revision int    `json:"revision"`
	Restores int    `json:"restores"`
	Phase    Phase  `json:"phase"`
	Message  string `json:"message,omitempty"`
	// Left names the components that an automatic rollback would have had to remove or replace.
	Left []string `json:"left,omitempty"`
}

// SetRequest gives values to parameters, all or none.
type SetRequest struct {
	// Parameters are checked against the Stack's schemas. Where one takes no string, a string is read as JSON.
	Parameters map[string]Value `json:"parameters"`
	ChangeOptions
}

// UnsetRequest drops overrides, so that the document's own values hold again.
type UnsetRequest struct {
	// Fields are names of parameters, or the start of an override's field, such as components.api.
	Fields []string `json:"fields,omitempty"`
	All    bool     `json:"all,omitempty"`
	ChangeOptions
}
