package v1alpha1

import "time"

// ApprovalPolicy has each change of an environment wait for others' consent.
type ApprovalPolicy struct {
	// Count is how many people must approve, from 1 to 10. It defaults to 1.
	Count int `json:"count,omitempty"`
}

// Windows say when an environment may change. Deny wins over Allow.
type Windows struct {
	// TimeZone is an IANA name, such as "Europe/Berlin". It defaults to UTC.
	TimeZone string `json:"timeZone,omitempty"`
	// Allow lists the times in which a revision may start. Without any, all times are allowed.
	Allow []Window `json:"allow,omitempty"`
	// Deny lists the times in which none may.
	Deny []Window `json:"deny,omitempty"`
}

// Window is a time that recurs, with Cron and Duration, or a single one, with From and Until.
type Window struct {
	// Cron has five fields, and says when the window starts, such as "0 9 * * 1-4".
	Cron string `json:"cron,omitempty"`
	// Duration is how long it then lasts, such as "7h".
	Duration Duration `json:"duration,omitempty"`
	// From is a date, such as "2027-12-20", or a time, such as "2027-12-20 18:00".
	From string `json:"from,omitempty"`
	// Until is a date or a time too. A date stands for its start, so that day is not in the window.
	Until string `json:"until,omitempty"`
	// Reason is shown to whoever waits.
	Reason string `json:"reason,omitempty"`
}

// GateStatus says what holds for an environment's changes now, which a stored document may not have loosened yet.
type GateStatus struct {
	// Approvals is how many a change needs.
	Approvals int `json:"approvals,omitempty"`
	// Windows is set if there are any.
	Windows *WindowStatus `json:"windows,omitempty"`
	// Waiting is the revision that the gate holds, if any.
	Waiting *WaitingRevision `json:"waiting,omitempty"`
}

// WindowStatus says whether the windows let a revision start.
type WindowStatus struct {
	Open bool `json:"open"`
	// OpensAt is set while they are closed, unless they stay so. It is in their time zone.
	OpensAt time.Time `json:"opensAt,omitzero"`
	// ClosesAt is set while they are open, unless they stay so.
	ClosesAt time.Time `json:"closesAt,omitzero"`
	// Reason is that of the denial that holds now.
	Reason string `json:"reason,omitempty"`
}

// WaitingRevision is one that may not go yet. Its diff is that from the active revision.
type WaitingRevision struct {
	Revision int `json:"revision"`
	// Digest stands for its content. An approval is for that.
	Digest string `json:"digest"`
	// Authors have a change in it, and so cannot approve it.
	Authors   []string   `json:"authors,omitempty"`
	Approvals []Approval `json:"approvals,omitempty"`
	// Loosens says how it weakens the gate itself, which no diff of objects shows.
	Loosens []string `json:"loosens,omitempty"`
	// Unpinned names the references that could not be resolved yet. They are resolved when it is released.
	Unpinned []string `json:"unpinned,omitempty"`
	// Resolving is set until those have been looked up once, which may change Digest. Review it after that.
	Resolving bool `json:"resolving,omitempty"`
	// Hotfix is set if an admin has let it pass windows and suspensions.
	Hotfix bool `json:"hotfix,omitempty"`
}

// Approval is one person's consent to a revision's content.
type Approval struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
}

// ReviewRequest approves or rejects the revision that waits.
type ReviewRequest struct {
	// Revision and Digest, where given, must be those of the one that waits. Pass what was reviewed.
	Revision int    `json:"revision,omitempty"`
	Digest   string `json:"digest,omitempty"`
}

// HotfixRequest lets one change pass the windows and suspensions, on top of what runs. It still needs its approvals.
type HotfixRequest struct {
	// Parameters are set, and are the change. Without any, it is what Revision has added to the revision before it.
	Parameters map[string]Value `json:"parameters,omitempty"`
	// Revision is the one that waits, or an earlier one that was superseded while it waited.
	Revision int `json:"revision,omitempty"`
	// Reason is required.
	Reason string `json:"reason,omitempty"`
	ChangeOptions
}

// RolloutApproval is the reply to the approval of a rollout.
type RolloutApproval struct {
	// Approved has the waiting revisions that it covers. It also covers those of the targets that are still pending.
	Approved []RevisionRef `json:"approved"`
	// Left says of each other waiting target why it needs an approval of its own.
	Left []string `json:"left,omitempty"`
}
