package model

import (
	"reflect"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Contradicted gives those of wanted whose field has another value once o is laid over document.
func (o Overrides) Contradicted(document []byte, wanted Overrides) Overrides {
	return wanted.Where(func(w v1alpha1.Override) bool {
		if o.sets(w.Path) {
			return !o.Has(w)
		}
		return !reflect.DeepEqual(specField(plain.Decode(document), w.Path), plain.Decode(w.Value))
	})
}

// Present gives each of fields the value that it has once o is laid over document.
func (o Overrides) Present(document []byte, fields Overrides) Overrides {
	present := make(Overrides, len(fields))
	for i, field := range fields {
		present[i] = v1alpha1.Override{Path: field.Path, Value: plain.Encode(specField(plain.Decode(document), field.Path))}
	}
	return present.With(o.Where(func(own v1alpha1.Override) bool { return fields.sets(own.Path) })...)
}

// Reverting takes back the change from before to after, in each field that o still has as that left it.
func (o Overrides) Reverting(before, after Overrides) Overrides {
	restored := before.Where(func(was v1alpha1.Override) bool {
		is := after.Where(func(is v1alpha1.Override) bool { return slices.Equal(is.Path, was.Path) })
		return len(is) == 0 && !o.sets(was.Path) || len(is) == 1 && o.Has(is[0])
	})
	return o.Where(func(own v1alpha1.Override) bool { return !after.Has(own) }).With(restored...)
}
