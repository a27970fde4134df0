package v1alpha1

import (
	"strings"
	"time"
)

// Override is a value that is kept beside an Environment document, and wins over it.
type Override struct {
	// Path holds the keys below spec.
	Path  []string  `json:"path"`
	Value Value     `json:"value"`
	Cause Cause     `json:"cause"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
}

// Field gives the path as in parameters.apiTag.
func (o Override) Field() string { return strings.Join(o.Path, ".") }
