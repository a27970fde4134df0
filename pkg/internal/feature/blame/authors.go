package blame

import (
	"maps"
	"reflect"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Authors says who last changed each field of an Environment document. Its JSON form is stored.
type Authors struct {
	// Edits are those that still have a field, by rising numbers from 1.
	Edits map[int]v1alpha1.Author `json:"edits,omitempty"`
	Root  field                   `json:"root,omitzero"`
}

// field has the number of the edit that last changed it, or else fields of its own. It is zero if that edit is not known.
type field struct {
	Edit   int              `json:"e,omitempty"`
	Fields map[string]field `json:"f,omitempty"`
}

// After returns a once author has replaced the document was, which is nil for a new environment. An equal value keeps its author.
func (a Authors) After(was, is []byte, author v1alpha1.Author) Authors {
	number := slices.Max(append(slices.Collect(maps.Keys(a.Edits)), 0)) + 1
	next := Authors{Edits: map[int]v1alpha1.Author{}}
	var walk func(path []string, before field, from, to any) field
	walk = func(path []string, before field, from, to any) field {
		fields, _ := to.(map[string]any)
		switch {
		case len(fields) > 0 && !isParameter(path):
			after := field{Fields: map[string]field{}}
			for key, value := range fields {
				after.Fields[key] = walk(append(path, key), before.Fields[key], plain.At(from, key), value)
			}
			return after
		case !reflect.DeepEqual(from, to):
			next.Edits[number] = author
			return field{Edit: number}
		case before.Edit != 0:
			next.Edits[before.Edit] = a.Edits[before.Edit]
		}
		return before
	}
	next.Root = walk(nil, a.Root, edits.Content(was), edits.Content(is))
	return next
}

// of gives the author of the last change at or below path.
func (a Authors) of(path []string) v1alpha1.Author {
	f := a.Root
	for _, key := range path {
		f = f.Fields[key]
	}
	return a.Edits[f.lastEdit()]
}

func (f field) lastEdit() int {
	last := f.Edit
	for _, below := range f.Fields {
		last = max(last, below.lastEdit())
	}
	return last
}
