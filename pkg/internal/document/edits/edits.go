// Package edits lists the old and new values of a change, in a form that is fit to outlast the documents. It is pure.
package edits

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// The bounds of one event's changes.
const (
	mostChanges  = 50
	longestValue = 1 << 10
	mostBytes    = 16 << 10
)

// Content gives what an author writes in a stored document: the fields of its spec, and under metadata its labels and annotations.
func Content(document []byte) map[string]any {
	root := plain.Decode(document)
	content, ok := plain.Field(root, "spec").(map[string]any)
	if !ok {
		content = map[string]any{}
	}
	for _, key := range []string{"labels", "annotations"} {
		if value := plain.Field(root, "metadata", key); value != nil {
			plain.With(content, []string{"metadata", key}, value)
		}
	}
	return content
}

// Between compares two stored documents field by field. A list is one field.
func Between(was, is []byte) (changes []v1alpha1.ValueChange) {
	var walk func(path []string, from, to any)
	walk = func(path []string, from, to any) {
		keys, _ := plain.Keys(from, to)
		for _, key := range keys {
			walk(append(path, key), plain.At(from, key), plain.At(to, key))
		}
		if len(keys) == 0 && !reflect.DeepEqual(from, to) {
			changes = append(changes, v1alpha1.ValueChange{Path: slices.Clone(path), From: Encode(from), To: Encode(to)})
		}
	}
	walk(nil, Content(was), Content(is))
	return changes
}

// Encode gives a value's JSON, and nil for [plain.Absent].
func Encode(value any) v1alpha1.Value {
	if value == plain.Absent {
		return nil
	}
	return plain.Encode(value)
}

// Placed gives each value below its keys, which are what tells a password.
func Placed(changes []v1alpha1.ValueChange) (values []any) {
	for _, c := range changes {
		values = append(values, plain.With(nil, c.Path, plain.Decode(c.From)), plain.With(nil, c.Path, plain.Decode(c.To)))
	}
	return values
}

// Masked gives changes without the secrets that masker knows or finds.
func Masked(changes []v1alpha1.ValueChange, masker sensitive.Masker) []v1alpha1.ValueChange {
	masked := slices.Clone(changes)
	masker.Reply(&masked)
	return masked
}

// First gives the changes that an event has room for, at most.
func First(changes []v1alpha1.ValueChange) []v1alpha1.ValueChange {
	return changes[:min(len(changes), mostChanges)]
}

// Bounded gives as many changes as fit in an event. A long value gives way to its size, because a secret that is cut short
// would not be recognised later.
func Bounded(changes []v1alpha1.ValueChange) (kept []v1alpha1.ValueChange) {
	room := mostBytes
	for _, c := range First(changes) {
		c.From = bounded(c.From)
		c.To = bounded(c.To)
		room -= len(strings.Join(c.Path, `","`)) + len(c.From) + len(c.To)
		if room < 0 {
			break
		}
		kept = append(kept, c)
	}
	return kept
}

func bounded(value v1alpha1.Value) v1alpha1.Value {
	if len(value) <= longestValue {
		return value
	}
	return plain.Encode(fmt.Sprintf("(%d bytes)", len(value)))
}
