// Package aside keeps what a rollback has undone out of later revisions. It is pure.
//
// A rollback changes no stored document. It notes the fields in which those differ from what it
// restores, and later revisions take the values of these fields from the rollback.
package aside

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

// State is what is set aside in one environment. Its JSON form is stored.
type State struct {
	// Revision has the values that run instead. It is the last rollback, or what ran when a revision was rejected.
	Revision int    `json:"revision,omitempty"`
	Fields   Fields `json:"fields"`
	// Returning is set while something has been asked back, and is in no revision yet.
	Returning bool `json:"returning,omitempty"`
}

// Stored is what the last rollback has noted.
var Stored = section.New[State]("setAside")

// AfterRollback gives the state after a rollback that leaves the given fields aside.
func AfterRollback(rollback int, fields Fields) State {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if !f.Rejected {
			fields[i].UndoneBy = cmp.Or(f.UndoneBy, rollback)
		}
	}
	return State{Revision: rollback, Fields: fields}
}

// AfterRejection gives the state after a rejection that leaves the given fields aside, while another revision runs.
func AfterRejection(running int, fields Fields) State {
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i].Rejected = f.UndoneBy == 0
	}
	return State{Revision: running, Fields: fields}
}

// Field is one that is set aside. Its JSON form is stored.
type Field struct {
	// Revision is the one that brought the change, and UndoneBy the rollback that set it aside.
	Revision int                   `json:"revision"`
	UndoneBy int                   `json:"undoneBy"`
	Kind     v1alpha1.SetAsideKind `json:"kind"`
	// Path holds the keys from a document's root. Digest stands for the value there, which may be a secret.
	Path   []string `json:"path,omitempty"`
	Digest string   `json:"digest,omitempty"`
	// Pin is the one that was undone, and Instead what its reference is held to.
	Pin     v1alpha1.Pin `json:"pin,omitzero"`
	Instead v1alpha1.Pin `json:"instead,omitzero"`
	// Checked is set if it is known which fields affect the failed components, and Innocent if this one does not.
	Checked  bool `json:"weighed,omitempty"`
	Innocent bool `json:"innocent,omitempty"`
	// Rejected is set in place of UndoneBy if it has never run.
	Rejected bool `json:"rejected,omitempty"`
}

// Fields are those of one environment.
type Fields []Field

func (f Field) same(other Field) bool {
	return f.Kind == other.Kind && slices.Equal(f.Path, other.Path) && f.Pin.FloatingRef == other.Pin.FloatingRef
}

// overlaps reports whether f and other are the same field, or one holds the other.
func (f Field) overlaps(other Field) bool {
	shared := min(len(f.Path), len(other.Path))
	f.Path = f.Path[:shared]
	other.Path = other.Path[:shared]
	return f.same(other)
}

func (fields Fields) where(match func(Field) bool) Fields {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return !match(f) })
}

func (fields Fields) has(f Field) bool { return slices.ContainsFunc(fields, f.same) }

func (fields Fields) except(others Fields) Fields {
	return slices.DeleteFunc(slices.Clone(fields), others.has)
}

// Rejected gives those that no rollback has undone.
func (fields Fields) Rejected() Fields { return fields.where(func(f Field) bool { return f.Rejected }) }

// Revisions lists those that brought the fields, oldest first.
func (fields Fields) Revisions() (numbers []int) {
	for _, f := range fields {
		numbers = append(numbers, f.Revision)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// suspects lists the revisions that brought a field which is not innocent.
func (fields Fields) suspects() []int {
	return fields.where(func(f Field) bool { return !f.Innocent }).Revisions()
}

// Pins gives those that were undone.
func (fields Fields) Pins() (undone []v1alpha1.Pin) {
	for _, f := range fields {
		if f.Kind == v1alpha1.SetAsidePin {
			undone = append(undone, f.Pin)
		}
	}
	return undone
}

// ExceptPins gives the fields that a document or an override holds.
func (fields Fields) ExceptPins() Fields { return fields.InDocuments(nil) }

// InDocuments gives the fields that a document holds, as opposed to an override or a pin.
func (fields Fields) InDocuments(overrides []v1alpha1.Override) Fields {
	return fields.where(func(f Field) bool {
		overridden := slices.ContainsFunc(overrides, func(o v1alpha1.Override) bool { return f.overlaps(specField(o.Path...)) })
		return f.Kind != v1alpha1.SetAsidePin && !overridden
	})
}

func specField(path ...string) Field {
	return Field{Kind: v1alpha1.SetAsideEnvironment, Path: append([]string{"spec"}, path...)}
}

// WithParametersSet returns s as if the given parameters had been edited: to set one is to ask for it, even with the same value.
func (s State) WithParametersSet(parameters []string) State {
	return s.edited(s.Fields.where(func(f Field) bool {
		return slices.ContainsFunc(parameters, func(name string) bool { return f.overlaps(specField("parameters", name)) })
	}))
}

// edited returns s with a digest that no value has for some of its fields.
func (s State) edited(some Fields) State {
	s.Fields = slices.Clone(s.Fields)
	for i, f := range s.Fields {
		if some.has(f) {
			s.Fields[i].Digest = ""
		}
	}
	return s
}

// Keeping returns s with only the given ones of its fields.
func (s State) Keeping(fields Fields) State {
	return State{Revision: s.Revision, Fields: fields, Returning: s.Returning || len(fields) < len(s.Fields)}
}

// After returns s once a revision with the given pins is requested. A reference that has moved on is no longer held,
// and neither are the innocent ones of a change whose suspects have all moved on.
func (s State) After(requested []v1alpha1.Pin) State {
	fields := s.Fields.where(func(f Field) bool {
		return f.Kind != v1alpha1.SetAsidePin || pins.Has(requested, f.Instead)
	})
	before, after := s.Fields.suspects(), fields.suspects()
	fields = fields.where(func(f Field) bool {
		return f.Kind != v1alpha1.SetAsidePin || slices.Contains(after, f.Revision) || !slices.Contains(before, f.Revision)
	})
	if len(fields) == 0 {
		return State{}
	}
	return State{Revision: s.Revision, Fields: fields}
}

// Unedited gives the fields that the stored documents still have as they were undone. running are the rollback's documents.
// A change comes back whole once each field that may be at fault has been edited.
func (fields Fields) Unedited(stored, running Documents) Fields {
	now := differences(stored.parse(), running.parse())
	kept := fields.where(func(f Field) bool {
		unedited := func(d Field) bool { return f.same(d) && f.Digest == d.Digest }
		return f.Kind == v1alpha1.SetAsidePin || slices.ContainsFunc(now, unedited)
	})
	before, after := fields.suspects(), kept.suspects()
	return kept.where(func(f Field) bool { return slices.Contains(after, f.Revision) || !slices.Contains(before, f.Revision) })
}

// Compatible gives as many of the fields as can stay aside together, so that an edit brings along what it cannot do without.
func (fields Fields) Compatible(fits func(Fields) bool) (kept Fields) {
	var try func(Fields)
	try = func(some Fields) {
		switch {
		case len(some) == 0:
		case fits(slices.Concat(kept, some)):
			kept = append(kept, some...)
		case len(some) > 1:
			try(some[:len(some)/2])
			try(some[len(some)/2:])
		}
	}
	// A field may be free to stay only once those that refer to it do.
	for before := -1; len(kept) > before; {
		before = len(kept)
		for _, number := range fields.Revisions() {
			try(fields.where(func(f Field) bool { return f.Revision == number && !kept.has(f) }))
		}
	}
	return fields.where(kept.has)
}

// Status names the fields. It gives no values but those of pins.
func (fields Fields) Status() (all []v1alpha1.SetAside) {
	for _, f := range fields {
		shown := v1alpha1.SetAside{Kind: f.Kind, Field: strings.Join(f.Path, "."), Revision: f.Revision, UndoneBy: f.UndoneBy}
		shown.Rejected = f.Rejected
		if f.Kind == v1alpha1.SetAsidePin {
			shown.Field = f.Pin.String() + " at " + f.Pin.Resolved
		}
		all = append(all, shown)
	}
	return all
}
