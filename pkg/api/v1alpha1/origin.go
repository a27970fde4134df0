package v1alpha1

import "time"

// HeaderReason says why a request changes something. Its value is percent-encoded UTF-8, of at most [MaxReasonBytes] once decoded.
const HeaderReason = "Stackbridge-Reason"

// MaxReasonBytes bounds a reason.
const MaxReasonBytes = 500

// Route is the way by which a change has come.
type Route string

// The routes. The command line is a client of the API.
const (
	RouteAPI      Route = "api"
	RoutePage     Route = "page"
	RouteResource Route = "resource"
	RouteServer   Route = "server"
)

// Origin says how and why a change was made. It is zero for one that an earlier release has stored.
type Origin struct {
	// Route is api, page, resource or server.
	Route Route `json:"route,omitempty"`
	// Reason is what its author gave as one.
	Reason string `json:"reason,omitempty"`
	// Commit is the one from which Flux applied the custom resource, where that is certain.
	Commit string `json:"commit,omitempty"`
}

// Author says who made a change. Actor is empty, and At may be zero, if that is older than what is kept.
type Author struct {
	Actor  string    `json:"actor,omitempty"`
	At     time.Time `json:"at,omitzero"`
	Origin `json:",inline"`
}
