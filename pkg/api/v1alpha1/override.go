package v1alpha1

import (
	"strings"
	"time"
)

// Override is a value that is kept beside an Environment document, and wins over it.
type Override struct {
	Origin `json:",inline"`

	// Path holds the keys below spec.
	Path  []string  `json:"path"`
	Value Value     `json:"value"`
	Cause Cause     `json:"cause"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
	// Covers is the promoted value that one from set has taken the place of, and that an unset returns to.
	Covers *Override `json:"covers,omitempty"`
}

// Field gives the path as in parameters.apiTag.
func (o Override) Field() string { return strings.Join(o.Path, ".") }

// OverridePolicy says whether an environment takes overrides.
type OverridePolicy string

const (
	// OverridesAllow keeps the values from set, promote and rollout beside the document.
	OverridesAllow OverridePolicy = "allow"
	// OverridesRefuse makes the document the only truth.
	OverridesRefuse OverridePolicy = "refuse"
)
