package model

import (
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Source gives the source that c reads.
func (c Component) Source() Source {
	switch {
	case c.Helm != nil:
		return c.Helm.Source
	case c.Kustomize != nil:
		return c.Kustomize.Source
	}
	return Source{}
}

// Floating gives the reference that c reads, if that can move. Only a commit and a digest cannot.
func (c Component) Floating() (ref v1alpha1.FloatingRef, floats bool) {
	switch s := c.Source(); {
	case c.SpringConfig != nil:
		return c.SpringConfig.Query.Ref(), true
	case s.Git != nil && s.Git.Reference.Commit == "":
		git := s.Git.Reference
		ref = v1alpha1.FloatingRef{URL: s.Git.URL, Branch: git.Branch, Range: git.SemVer, Tag: git.Tag, Exact: git.Tag != ""}
	case s.OCI != nil:
		ref = v1alpha1.FloatingRef{URL: s.OCI.URL, Tag: s.OCI.Reference.Tag, Range: s.OCI.Reference.SemVer}
		ref.Exact = IsVersion(strings.ReplaceAll(ref.Tag, "_", "+"))
	case s.HelmRepository != nil && IsVersion(c.Helm.Version):
		ref = v1alpha1.FloatingRef{URL: s.HelmRepository.URL, Chart: c.Helm.Chart, Tag: c.Helm.Version, Exact: true}
	case s.HelmRepository != nil:
		ref = v1alpha1.FloatingRef{URL: s.HelmRepository.URL, Chart: c.Helm.Chart, Range: c.Helm.Version}
	}
	return ref, ref.Branch+ref.Range+ref.Tag != ""
}

// Pin gives c's among pins, if it has one.
func (c Component) Pin(pins []v1alpha1.Pin) (v1alpha1.Pin, bool) {
	ref, floats := c.Floating()
	if i := slices.IndexFunc(pins, func(pin v1alpha1.Pin) bool { return pin.FloatingRef == ref }); floats && i >= 0 {
		return pins[i], true
	}
	return v1alpha1.Pin{}, false
}

// Pinned returns c with its pin in place of its floating reference. A tag or an exact version stays
// as it is written: no document can name both it and its content.
func (c Component) Pinned(pins []v1alpha1.Pin) Component {
	pin, ok := c.Pin(pins)
	switch {
	case !ok, pin.IsConfig(), pin.Exact:
	case c.Helm != nil:
		c.Helm = new(*c.Helm)
		c.Helm.Source = c.Helm.Source.pinned(pin)
		if pin.Chart != "" {
			c.Helm.Version = pin.Resolved
		}
	default:
		c.Kustomize = new(*c.Kustomize)
		c.Kustomize.Source = c.Kustomize.Source.pinned(pin)
	}
	return c
}

// pinned also drops the interval, which was meant for what can move.
func (s Source) pinned(pin v1alpha1.Pin) Source {
	switch {
	case s.Git != nil:
		s.Git = new(*s.Git)
		// Without its branch, a commit is still found once that has been merged and deleted.
		s.Git.Reference = &sourcev1.GitRepositoryRef{Commit: pin.Resolved}
		s.Git.Interval.Duration = 0
		if pin.Range != "" {
			s.Git.Reference = &sourcev1.GitRepositoryRef{Tag: pin.Resolved}
		}
	case s.OCI != nil:
		s.OCI = new(*s.OCI)
		s.OCI.Reference = &sourcev1.OCIRepositoryRef{Digest: pin.Resolved}
		s.OCI.Interval.Duration = 0
		if pin.Range != "" {
			s.OCI.Reference = &sourcev1.OCIRepositoryRef{Tag: pin.Resolved}
		}
	}
	return s
}

// Pinned returns r with pins in place of its floating references.
func (r *Resolved) Pinned(pins []v1alpha1.Pin) *Resolved {
	pinned := *r
	pinned.Components = make([]Component, len(r.Components))
	for i, c := range r.Components {
		pinned.Components[i] = c.Pinned(pins)
	}
	return &pinned
}

// PinsInUse gives those of pins that a component reads.
func (r *Resolved) PinsInUse(pins []v1alpha1.Pin) []v1alpha1.Pin {
	var needed []v1alpha1.Pin
	for _, c := range r.Components {
		if pin, ok := c.Pin(pins); ok && !slices.Contains(needed, pin) {
			needed = append(needed, pin)
		}
	}
	return needed
}

// ExactPins gives the pins with which the tags and versions that r's components are pinned to have the same content elsewhere.
func (r *Resolved) ExactPins(pins []v1alpha1.Pin) []v1alpha1.Pin {
	var exact []v1alpha1.Pin
	for _, c := range r.Components {
		pin, _ := c.Pin(pins)
		ref, _ := c.Pinned(pins).Floating()
		_, content := pin.Version()
		pin = v1alpha1.Pin{FloatingRef: ref, Resolved: content}
		if ref.Exact && content != "" && !slices.Contains(exact, pin) {
			exact = append(exact, pin)
		}
	}
	return exact
}
