package v1alpha1

import (
	"strings"
	"time"
)

// Event says who did what to which document or token.
type Event struct {
	// ID rises with time.
	ID    int64     `json:"id"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor"`
	Kind  string    `json:"kind"`
	// Tenant is empty for a Cluster.
	Tenant string `json:"tenant,omitempty"`
	Name   string `json:"name"`
	Action string `json:"action"`
	Detail string `json:"detail,omitempty"`
	Origin
	// Changes has the first of the values that were changed, and MoreChanges counts the rest.
	Changes     []ValueChange `json:"changes,omitempty"`
	MoreChanges int           `json:"moreChanges,omitempty"`
}

// ValueChange is a field's old and new value. One that is missing was not there. Secrets are masked, for every reader.
type ValueChange struct {
	// Path holds the keys below spec, or starts with metadata.
	Path []string `json:"path"`
	From Value    `json:"from,omitempty"`
	To   Value    `json:"to,omitempty"`
}

// Field gives the path as in parameters.apiTag.
func (c ValueChange) Field() string { return strings.Join(c.Path, ".") }

// EventPage is a part of the event log, newest first.
type EventPage struct {
	Items []Event `json:"items"`
	// Next is set if there are older events. Passed as before, it gets them.
	Next int64 `json:"next,omitempty"`
	// PrunedUntil is set if the time that was asked for starts before what is kept. Events up to it are gone.
	PrunedUntil time.Time `json:"prunedUntil,omitzero"`
}
