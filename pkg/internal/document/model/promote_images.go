package model

import (
	"cmp"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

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

// Renames gives the new name of each image to which c's Kustomization gives one.
func (c Component) Renames() map[string]string {
	names := map[string]string{}
	if c.Kustomize != nil {
		for _, image := range c.Kustomize.Kustomization.Images {
			names[image.Name] = image.NewName
		}
	}
	return names
}

// ReadsObjects reports whether c takes values or variables from a ConfigMap or a Secret.
func (c Component) ReadsObjects() bool {
	switch {
	case c.Helm != nil:
		return len(c.Helm.Release.ValuesFrom) > 0
	case c.Kustomize != nil && c.Kustomize.Kustomization.PostBuild != nil:
		return len(c.Kustomize.Kustomization.PostBuild.SubstituteFrom) > 0
	}
	return false
}

// Texts lists every string in a component's settings.
func (r *Resolved) Texts(component string) []string {
	i := slices.IndexFunc(r.Components, func(c Component) bool { return c.Name == component })
	if i < 0 {
		return nil
	}
	return textsIn(plain.Of(r.Components[i]))
}

func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, field := range value {
			texts = append(texts, textsIn(field)...)
		}
	}
	return texts
}
