package v1alpha1

import "strings"

// FloatingRef is a reference that can move. It has exactly one of Branch, Range, Tag and Config.
type FloatingRef struct {
	URL string `json:"url"`
	// Chart is set for a chart in a Helm repository.
	Chart  string `json:"chart,omitempty"`
	Branch string `json:"branch,omitempty"`
	Range  string `json:"range,omitempty"`
	// Tag is a Git or OCI tag, or the exact version of a chart.
	Tag string `json:"tag,omitempty"`
	// Exact is set for a Git tag and an exact version. These are not meant to move, so only a refresh follows them.
	Exact bool `json:"exact,omitempty"`
	// Config is what a config server is asked for.
	Config ConfigRef `json:"config,omitzero"`
}

// IsConfig reports whether URL is a config server.
func (r FloatingRef) IsConfig() bool { return r.Config != ConfigRef{} }

// String names the reference, as in "branch main of https://git.example.com/shop".
func (r FloatingRef) String() string {
	ref := "range " + r.Range
	switch {
	case r.Branch != "":
		ref = "branch " + r.Branch
	case r.Tag != "" && r.Chart != "":
		ref = "version " + r.Tag
	case r.Tag != "":
		ref = "tag " + r.Tag
	case r.IsConfig():
		ref = "configuration " + r.Config.String()
	}
	return ref + " of " + strings.TrimSuffix(strings.TrimSuffix(r.URL, "/")+"/"+r.Chart, "/")
}

// Pin fixes a floating reference for one revision.
type Pin struct {
	FloatingRef
	// Resolved is a range's version, and otherwise a commit or a digest.
	Resolved string `json:"resolved"`
	// Digest is the commit or digest of a range's version.
	Digest string `json:"digest,omitempty"`
	// Moved is set if the environment has had other content under this tag or version.
	Moved bool `json:"moved,omitempty"`
	// ByTag is set if Flux cannot fetch the commit by its hash, as one that is on no branch, and so reads its tag.
	ByTag bool `json:"byTag,omitempty"`
}

// Version gives the tag or version that p stands for, and its commit or digest. Both are empty for
// a reference that is meant to move, such as a branch.
func (p Pin) Version() (version, content string) {
	switch {
	case p.Exact:
		return p.Tag, p.Resolved
	case p.Range != "":
		return p.Resolved, p.Digest
	}
	return "", ""
}

// PinStatus is a pin, and what has become of its reference.
type PinStatus struct {
	Pin
	// Available is where the reference leads now, if it has moved. Other content of a range's version is VERSION@DIGEST.
	Available string `json:"available,omitempty"`
	// Message says why the reference cannot be resolved now, or why Flux cannot hold it to the pin. The pin stays.
	Message string `json:"message,omitempty"`
}

// RefreshResult is the outcome of resolving an environment's floating references again.
type RefreshResult struct {
	// Revision is new if a reference had moved.
	Revision RevisionRef `json:"revision"`
	Pins     []PinStatus `json:"pins"`
}

// AnnotationCommit is on a GitRepository that reads a tag by its name, and says which commit is meant.
const AnnotationCommit = "stackbridge.dev/commit"
