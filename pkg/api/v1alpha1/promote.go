package v1alpha1

import (
	"fmt"
	"strings"
)

// PromoteRequest gives an environment what another one runs.
type PromoteRequest struct {
	// From must be Ready and Healthy, and of the same stack.
	From string `json:"from"`
	// AllowDifferences names components, and images without their version, that need not be as tested.
	AllowDifferences []string `json:"allowDifferences,omitempty"`
	// WriteOut is a dry run that is made for its Document, and so also works for an environment that refuses overrides.
	WriteOut bool `json:"writeOut,omitempty"`
	ChangeOptions
}

// PromoteResult says what a promotion has set going, or would.
type PromoteResult struct {
	ChangeResult
	Cargo Cargo `json:"cargo"`
	// Left has a sentence for each component or image whose version is not carried.
	Left []string `json:"left,omitempty"`
	// Document, after a dry run, is the Environment with the result written into it.
	Document Value `json:"document,omitempty"`
	// Stale names the overrides that would outlast applying Document, and win over it.
	Stale []string `json:"stale,omitempty"`
}

// Cargo is what a promotion or a rollout carries.
type Cargo struct {
	StackVersion int `json:"stackVersion"`
	// From and Revision say where it was tested. Without them, only StackVersion is carried.
	From     string `json:"from,omitempty"`
	Revision int    `json:"revision,omitempty"`
	// Parameters are those marked x-promote.
	Parameters map[string]Value            `json:"parameters,omitempty"`
	Components map[string]ComponentVersion `json:"components,omitempty"`
	// Pins have the content of the tags and versions. A target gets those of the URLs that it reads too.
	Pins []Pin `json:"pins,omitempty"`
	// Images are those that were seen running. Each target is to end with them.
	Images []TestedImage `json:"images,omitempty"`
}

// TestedImage is an image that a component ran where it was tested.
type TestedImage struct {
	Component string `json:"component"`
	Image     string `json:"image,omitempty"`
	// Unseen, in place of Image, names a workload whose images could not be seen.
	Unseen string `json:"unseen,omitempty"`
	// Renames is the name that it has in the source, if the component gives it another.
	Renames string `json:"renames,omitempty"`
	// Job is set if only Jobs ran it.
	Job bool `json:"job,omitempty"`
	// Parameters had the image or its version as their value, and are not marked x-promote.
	Parameters []string `json:"parameters,omitempty"`
}

// Lack is a tested image that a component does not run, or not in all its workloads.
type Lack struct {
	Component string `json:"component"`
	Image     string `json:"image"`
	// Runs has the untested versions of it that the component runs.
	Runs   []string `json:"runs,omitempty"`
	Reason string   `json:"reason"`
}

// String gives the lack as a clause.
func (l Lack) String() string {
	if len(l.Runs) == 0 {
		return fmt.Sprintf("%s lacks %s, because %s", l.Component, l.Image, l.Reason)
	}
	return fmt.Sprintf("%s runs %s in place of %s, because %s", l.Component, strings.Join(l.Runs, " and "), l.Image, l.Reason)
}

// ComponentVersion says what a component reads, but not from where. It has one of Version and Ref.
type ComponentVersion struct {
	// Type is helm or kustomize, and Source is oci, git or helmRepository.
	Type   string `json:"type"`
	Source string `json:"source"`
	// Chart is a chart's name, or its path in Git.
	Chart   string `json:"chart,omitempty"`
	Version string `json:"version,omitempty"`
	Ref     Ref    `json:"ref,omitzero"`
	// Images have no NewName, which belongs to an environment's registry.
	Images map[string]Image `json:"images,omitempty"`
}
