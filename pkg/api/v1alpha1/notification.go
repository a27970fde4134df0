package v1alpha1

import "time"

// Notification reports a revision's outcome, a change of health or an expiry. It is the body that a webhook gets.
type Notification struct {
	// ID is the same in every attempt to deliver it.
	ID   string           `json:"id"`
	Type NotificationType `json:"type"`
	// Timestamp is when it happened, which may be long before it is delivered.
	Timestamp time.Time `json:"timestamp"`
	// Summary says it in one line.
	Summary string `json:"summary"`
	// Message says what went wrong, in Flux's own words where there are any.
	Message string `json:"message,omitempty"`

	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
	Stack       string `json:"stack"`
	Cluster     string `json:"cluster"`
	Namespace   string `json:"namespace"`

	// Revision is the one that has the outcome or, for a change of health, the active one.
	Revision     int    `json:"revision"`
	StackVersion int    `json:"stackVersion"`
	Cause        Cause  `json:"cause"`
	RequestedBy  string `json:"requestedBy"`
	// Restores is set if the revision is a rollback, to the one that it returns to.
	Restores int `json:"restores,omitempty"`
	// ExpiresAt is set in the news of an expiry.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// NotificationType says what happened. Receivers should accept types that they do not know.
type NotificationType string

// The types of notification. A revision recovers if it becomes ready after it has failed or timed out.
const (
	NotificationReady            NotificationType = "revision.ready"
	NotificationFailed           NotificationType = "revision.failed"
	NotificationTimedOut         NotificationType = "revision.timed_out"
	NotificationRecovered        NotificationType = "revision.recovered"
	NotificationAwaitingApproval NotificationType = "revision.awaiting_approval"
	NotificationAwaitingWindow   NotificationType = "revision.awaiting_window"
	NotificationApproved         NotificationType = "revision.approved"
	NotificationRejected         NotificationType = "revision.rejected"
	NotificationHotfix           NotificationType = "revision.hotfix"
	NotificationDegraded         NotificationType = "health.degraded"
	NotificationHealthy          NotificationType = "health.healthy"
	NotificationExpiring         NotificationType = "environment.expiring"
	NotificationExpired          NotificationType = "environment.expired"
)
