// Package blame says who set each value that an environment has in effect. It is pure.
package blame

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Documents are what a revision is made from. Environment has its overrides laid over it.
type Documents struct {
	Environment, Stack []byte
	StackVersion       int
}

// Subject is all that is stored of one environment.
type Subject struct {
	// Document is the Environment as it was written.
	Document  []byte
	Authors   Authors
	Overrides []v1alpha1.Override
	// Stored has all that is set aside, and InEffect lacks it.
	Stored, InEffect Documents
	// Active are the active revision's. They are zero unless a change waits.
	Active Documents
	// Rollback gives the one that has set a field aside.
	Rollback func(path []string) v1alpha1.Setting
	// Stack reads a version of the Stack.
	Stack func(version int) ([]byte, v1alpha1.Author, error)
}

// Fields lists those that filter picks: all if it is empty, or else a parameter by its name, or those on a dotted path.
func (s Subject) Fields(filter string) ([]v1alpha1.BlamedField, error) {
	overrides := s.effectiveOverrides()
	stored := s.Stored.fields(s.Document, overrides)
	for _, f := range stored {
		for _, setting := range settingsOf(f) {
			if setting.Source == v1alpha1.CauseEnvironment {
				setting.Author = s.Authors.of(f.Path)
			}
		}
	}
	maps.DeleteFunc(stored, func(_ string, f *v1alpha1.BlamedField) bool { return !picks(filter, f) })
	if err := s.creditStack(stored); err != nil {
		return nil, err
	}

	// What the other documents are compared for is their values, so an override only says where a field ends.
	inEffect, active := s.InEffect.values(overrides), s.Active.values(overrides)
	for key, f := range inEffect {
		if stored[key] == nil && picks(filter, f) {
			stored[key] = &v1alpha1.BlamedField{Path: f.Path}
		}
	}
	fields := []v1alpha1.BlamedField{}
	for key, f := range stored {
		if value := valueOf(inEffect[key]); !bytes.Equal(value, f.Value) {
			if f.Value != nil {
				f.SetAside = new(f.Setting)
			}
			f.Setting = s.Rollback(f.Path)
			f.Value = value
			f.Hides = nil
		}
		f.Waiting = s.Active.Environment != nil && !bytes.Equal(valueOf(active[key]), f.Value)
		fields = append(fields, *f)
	}
	slices.SortFunc(fields, func(a, b v1alpha1.BlamedField) int { return slices.Compare(a.Path, b.Path) })
	return fields, nil
}

// effectiveOverrides gives each with those that it covers. It omits those for a parameter or a component that the Stack lacks.
func (s Subject) effectiveOverrides() map[string][]v1alpha1.Override {
	laid := edits.Content(s.Stored.Environment)
	overrides := map[string][]v1alpha1.Override{}
	for _, o := range s.Overrides {
		if plain.At(laid, o.Path...) != plain.Absent {
			for each := &o; each != nil; each = each.Covers {
				overrides[keyOf(o.Path)] = append(overrides[keyOf(o.Path)], *each)
			}
		}
	}
	return overrides
}

func picks(filter string, f *v1alpha1.BlamedField) bool {
	name, path := f.Field()+".", strings.TrimPrefix(filter, "spec.")
	return path == "" || name == "parameters."+filter+"." || strings.HasPrefix(name, path+".") || strings.HasPrefix(path, name)
}

func valueOf(f *v1alpha1.BlamedField) v1alpha1.Value {
	if f == nil {
		return nil
	}
	return f.Value
}

func settingsOf(f *v1alpha1.BlamedField) []*v1alpha1.Setting {
	settings := []*v1alpha1.Setting{&f.Setting}
	for i := range f.Hides {
		settings = append(settings, &f.Hides[i])
	}
	return settings
}

// creditStack gives each of the Stack's values to the oldest version since which it has not changed.
func (s Subject) creditStack(fields map[string]*v1alpha1.BlamedField) error {
	open := map[*v1alpha1.Setting][]string{}
	for _, f := range fields {
		for _, setting := range settingsOf(f) {
			if setting.Source == v1alpha1.CauseStack {
				open[setting] = f.Path
			}
		}
	}
	environment := edits.Content(s.Stored.Environment)
	var newest []layer
	for version := s.Stored.StackVersion; version > 0 && len(open) > 0; version-- {
		document, author, err := s.Stack(version)
		if err != nil {
			return err
		}
		layers := stackLayers(document, version, environment)
		if newest == nil {
			newest = layers
		}
		for setting, path := range open {
			if !reflect.DeepEqual(strongest(layers, path), strongest(newest, path)) {
				delete(open, setting)
				continue
			}
			setting.StackVersion = version
			setting.Author = author
		}
	}
	return nil
}
