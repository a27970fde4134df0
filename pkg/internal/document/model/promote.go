package model

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// promoteKeyword marks, in its schema, a parameter that is promoted.
const promoteKeyword = "x-promote"

// checkPromote refuses a mark that would be ignored.
func (r *report) checkPromote(n *node) {
	if _, ok := n.value.(bool); !ok && !n.broken() {
		r.add(n, "expected true or false, without quotes")
	} else if n.parent.parent.path() != "spec.parameters" {
		r.refuse(n, fault.New("marks a whole parameter").Fix("move it to the top of the schema"))
	}
}

// Promoted gives the value in e, or else the default, of each parameter that is marked x-promote.
func (s *Stack) Promoted(e *Environment) map[string]v1alpha1.Value {
	values := map[string]v1alpha1.Value{}
	for name := range s.parameters {
		if as[bool](s.spec().get("parameters", name, promoteKeyword)) {
			values[name] = s.Parameter(e, name)
		}
	}
	return values
}

// Needed gives those of o without which e, with s, would have another version of the stack or value of a promoted parameter.
// It looks only at the fields that a promotion carries.
func (o Overrides) Needed(e *Environment, s *Stack, promoted v1alpha1.Cargo) Overrides {
	own := s.Promoted(e)
	return o.Where(func(override v1alpha1.Override) bool {
		switch name := override.Path[len(override.Path)-1]; override.Path[0] {
		case "stackVersion":
			return promoted.StackVersion == 0 || promoted.StackVersion != e.StackVersion
		case "parameters":
			return promoted.Parameters[name] == nil || !SameValue(own[name], override.Value)
		}
		return true
	})
}

// SameValue reports whether a and b are equal, however they are spelt.
func SameValue(a, b v1alpha1.Value) bool {
	return sameValue(v1alpha1.Override{Value: a}, v1alpha1.Override{Value: b})
}

// Parameter gives the value that one has in e, or else its default. It is nil if s does not declare it.
func (s *Stack) Parameter(e *Environment, name string) v1alpha1.Value {
	if !s.Declares(name) {
		return nil
	}
	return cmp.Or(e.spec().get("parameters", name), s.parameters[name].fallback).json()
}

// Versions says what each component reads.
func (r *Resolved) Versions() map[string]v1alpha1.ComponentVersion {
	versions := map[string]v1alpha1.ComponentVersion{}
	for _, c := range r.Components {
		if c.Helm != nil || c.Kustomize != nil {
			versions[c.Name] = c.version()
		}
	}
	return versions
}

func (c Component) version() (v v1alpha1.ComponentVersion) {
	switch s := c.Source(); {
	case s.HelmRepository != nil:
		v = v1alpha1.ComponentVersion{Source: "helmRepository", Chart: path.Base(c.Helm.Chart), Version: c.Helm.Version}
	case s.Git != nil && s.Git.Reference.Commit != "":
		v = v1alpha1.ComponentVersion{Source: "git", Ref: v1alpha1.Ref{Commit: s.Git.Reference.Commit}}
	case s.Git != nil:
		ref := s.Git.Reference
		v = v1alpha1.ComponentVersion{Source: "git", Ref: v1alpha1.Ref{Branch: ref.Branch, Tag: ref.Tag, SemVer: ref.SemVer}}
	default:
		ref := s.OCI.Reference
		v = v1alpha1.ComponentVersion{Source: "oci", Ref: v1alpha1.Ref{Tag: ref.Tag, SemVer: ref.SemVer, Digest: ref.Digest}}
		if c.Helm != nil {
			v.Chart = path.Base(s.OCI.URL)
			if version := strings.ReplaceAll(ref.Tag, "_", "+"); IsVersion(version) {
				v.Version = version
				v.Ref = v1alpha1.Ref{}
			}
		}
	}
	v.Type = string(c.Type)
	if c.Helm != nil && v.Source == "git" {
		v.Chart = path.Clean(c.Helm.Chart)
	}
	if c.Kustomize != nil {
		v.Images = map[string]v1alpha1.Image{}
		for _, image := range c.Kustomize.Kustomization.Images {
			if image.NewTag+image.Digest != "" {
				v.Images[image.Name] = v1alpha1.Image{NewTag: image.NewTag, Digest: image.Digest}
			}
		}
	}
	return v
}

// Alignment works out the overrides with which an environment's components read what was tested in a promotion.
type Alignment struct {
	Cargo v1alpha1.Cargo
	// Earlier are the environment's overrides of components.
	Earlier Overrides
	// Was and Is are what its components read without those, before and with the promoted version and parameters.
	Was, Is map[string]v1alpha1.ComponentVersion
	// Restate gives a component that has Earlier overrides new ones, even if it needs none.
	Restate bool
}

// Overrides gives those that replace Earlier, and says what the promotion does not cover.
func (a Alignment) Overrides() (overrides Overrides, left []string) {
	for _, name := range slices.Sorted(maps.Keys(a.Is)) {
		own, earlier := a.Is[name], a.Earlier.Where(func(o v1alpha1.Override) bool { return o.Path[1] == name })
		tested, carried := a.Cargo.Components[name]
		if carried && fits(tested, own) {
			overrides = overrides.With(a.align(name, earlier)...)
			left = append(left, a.untested(name)...)
			continue
		}
		for _, o := range earlier {
			if a.outlasts(o) {
				overrides = overrides.With(o)
			} else {
				left = append(left,
					fmt.Sprintf("the override %s is dropped, because version %d changes that", o.Field(), a.Cargo.StackVersion))
			}
		}
		if a.Cargo.Only != nil && !slices.Contains(a.Cargo.Only, name) {
			continue
		}
		if carried {
			left = append(left, fmt.Sprintf("component %s reads another chart or kind of source in %s", name, a.Cargo.From))
		} else if a.Cargo.From != "" {
			left = append(left, fmt.Sprintf("component %s does not run in %s", name, a.Cargo.From))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Cargo.Components)) {
		if _, ok := a.Is[name]; !ok {
			left = append(left, fmt.Sprintf("component %s runs only in %s", name, a.Cargo.From))
		}
	}
	return overrides, left
}

// outlasts reports whether the new version leaves the field of an override as it was, as with a document. In doubt it stays.
func (a Alignment) outlasts(o v1alpha1.Override) bool {
	was, known := a.Was[o.Path[1]]
	is := a.Is[o.Path[1]]
	switch {
	case !known:
		return true
	case o.Path[3] == "images":
		return was.Images[o.Path[4]] == is.Images[o.Path[4]]
	}
	return fits(was, is) && was.Version == is.Version && was.Ref == is.Ref
}

// ComponentsMatching lists the components of r that read what was tested in a promotion.
func (r *Resolved) ComponentsMatching(promoted v1alpha1.Cargo) []string {
	var names []string
	for name, own := range r.Versions() {
		tested, reads := promoted.Components[name]
		for image, version := range tested.Images {
			reads = reads && own.Images[image] == version
		}
		if reads && fits(tested, own) && tested.Version == own.Version && tested.Ref == own.Ref {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

func (a Alignment) untested(component string) (left []string) {
	for _, image := range slices.Sorted(maps.Keys(a.Is[component].Images)) {
		if _, ok := a.Cargo.Components[component].Images[image]; !ok {
			left = append(left, fmt.Sprintf("image %s of component %s is given no version in %s", image, component, a.Cargo.From))
		}
	}
	return left
}

// fits reports whether tested means something in own's source. A chart's version does so in any repository of charts.
func fits(tested, own v1alpha1.ComponentVersion) bool {
	return tested.Type == own.Type && tested.Chart == own.Chart &&
		(tested.Source == own.Source || tested.Version != "" && own.Source != "git")
}

// align overrides what differs in a component. What it sets merges with the Stack's, so it unsets the alternatives.
func (a Alignment) align(name string, earlier Overrides) (overrides Overrides) {
	tested, own, all := a.Cargo.Components[name], a.Is[name], a.Restate && len(earlier) > 0
	set := func(value any, path ...string) {
		overrides = append(overrides, v1alpha1.Override{
			Path: append([]string{"components", name, own.Type}, path...), Value: plain.Encode(value),
		})
	}
	if all || tested.Version != own.Version || tested.Ref != own.Ref {
		either := Type(own.Type) == TypeHelm && own.Source == "oci"
		if tested.Version != "" || either {
			set(orNull(tested.Version), "version")
		}
		if ref := tested.Ref; tested.Version == "" {
			set(map[string]any{
				"branch": nil, "semver": nil, "tag": orNull(ref.Tag), "commit": orNull(ref.Commit), "digest": orNull(ref.Digest),
			}, "ref")
		} else if either {
			set(nil, "ref")
		}
	}
	for image, version := range tested.Images {
		if all || version != own.Images[image] {
			set(orNull(version.NewTag), "images", image, "newTag")
			set(orNull(version.Digest), "images", image, "digest")
		}
	}
	return overrides
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// Unpromoted gives the value in e, or else the default, of each string parameter that is not marked x-promote.
func (s *Stack) Unpromoted(e *Environment) map[string]string {
	values, promoted := map[string]string{}, s.Promoted(e)
	for name, p := range s.parameters {
		if _, marked := promoted[name]; !marked {
			values[name] = as[string](cmp.Or(e.spec().get("parameters", name), p.fallback))
		}
	}
	return values
}
