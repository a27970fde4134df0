package v1alpha1

import "strings"

// Blame lists the values that an environment has in effect, in the order of their paths.
type Blame struct {
	Items []BlamedField `json:"items"`
}

// BlamedField is one field, with the value that holds. It has none if a rollback has set aside the only one.
type BlamedField struct {
	// Path holds the keys below spec, or starts with metadata.
	Path []string `json:"path"`
	Setting
	// Hides has the values that this one wins over, the strongest first.
	Hides []Setting `json:"hides,omitempty"`
	// SetAside is the value that would hold but for a rollback.
	SetAside *Setting `json:"setAside,omitempty"`
	// Waiting is set if the value is stored, and the active revision has another.
	Waiting bool `json:"waiting,omitempty"`
}

// Field gives the path as in parameters.apiTag.
func (f BlamedField) Field() string { return strings.Join(f.Path, ".") }

// Setting is a value, and who gave it.
type Setting struct {
	Value Value `json:"value,omitempty"`
	// Source is stack or environment for those documents, the cause of an override, or rollback.
	Source Cause `json:"source"`
	// StackVersion is the version that has brought a Stack's value, and Revision the number of a rollback.
	StackVersion int `json:"stackVersion,omitempty"`
	Revision     int `json:"revision,omitempty"`
	Author
}
