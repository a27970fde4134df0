package v1alpha1

import (
	"fmt"
	"strings"
)

// List is the reply of a route that lists.
type List[T any] struct {
	Items []T `json:"items"`
}

// ApplyResult says what an apply stored.
type ApplyResult struct {
	Documents []AppliedDocument `json:"documents"`
	// Revisions has the newest revision of each Environment given and of each
	// one that follows a Stack given or was revised by a Cluster given, whether
	// or not this apply made it.
	Revisions []RevisionRef `json:"revisions"`
	// Diffs are those of a dry run.
	Diffs []Diff `json:"diffs,omitempty"`
	// Rendered is there if a dry run has asked for it.
	Rendered []RenderedChange `json:"rendered,omitempty"`
}

// AppliedDocument is the outcome for one document.
type AppliedDocument struct {
	Kind   string `json:"kind"`
	Tenant string `json:"tenant,omitempty"`
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Version is a Stack's version after the apply.
	Version int `json:"version,omitempty"`
	// Policies is set by a dry run. It has the changes to how an Environment is treated, such as its ttl, which show in no object.
	Policies []ValueChange `json:"policies,omitempty"`
	// DroppedOverrides names the overrides of an Environment that end because their fields were edited.
	DroppedOverrides []string `json:"droppedOverrides,omitempty"`
	// VolumesExpire is set if the edit makes volumes: delete the default of an Environment that kept its volumes.
	VolumesExpire bool `json:"volumesExpire,omitempty"`
	// ManagedBy is set by a diff, for a document that an apply would have to take over.
	ManagedBy Manager `json:"managedBy,omitempty"`
}

// Action is what is done to a document or an object.
type Action string

// The actions.
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionDelete Action = "delete"
	ActionNone   Action = "none"
	// ActionReplace uninstalls before it installs.
	ActionReplace Action = "replace"
)

// RevisionRef names a revision to wait for.
type RevisionRef struct {
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
	Revision    int    `json:"revision"`
	// UID tells the environment from a later one of its name.
	UID string `json:"uid,omitempty"`
	// New is false if the revision existed before the request.
	New bool `json:"new"`
	// Suspended is set if the request is stored, but is in no revision until the environment is resumed.
	Suspended bool `json:"suspended,omitempty"`
	// Awaits says what the revision waits for at the gate, if anything.
	Awaits string `json:"awaits,omitempty"`
	// Notice names what the request leaves as it is: the holds that outlast a resume, and what stays set aside.
	Notice string `json:"notice,omitempty"`
}

// Problem is one fault in the documents given.
type Problem struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Document is KIND/NAME.
	Document string `json:"document,omitempty"`
	// Field is a path such as spec.components.api.helm.version.
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`

	// Fault, Remedy and Environment are what Message is made of, where that is known. They are not sent, so a client has none.
	Fault  string `json:"-"`
	Remedy string `json:"-"`
	// Environment is the KIND/NAME of the one for which a fault was found in another document.
	Environment string `json:"-"`
}

// String gives the problem in the form that editors and compilers use.
func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
		if p.Column > 0 {
			place += fmt.Sprintf(":%d", p.Column)
		}
	}
	var parts []string
	for _, part := range []string{place, p.Document, p.Field, p.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}
