package v1alpha1

import "time"

// History lists the revisions of one environment, newest first.
type History struct {
	Items []Revision `json:"items"`
	// DeletedAt is when the environment's teardown ended. It is zero for one that exists.
	DeletedAt time.Time `json:"deletedAt,omitzero"`
	// DeletedBy says who asked for the deletion. It is set from then on, and so also during the teardown.
	DeletedBy Author `json:"deletedBy,omitzero"`
}

// HistoryOptions choose among the environments that have had a name.
type HistoryOptions struct {
	// Deleted asks for the last deleted one, even if the name is in use again.
	Deleted bool
}
