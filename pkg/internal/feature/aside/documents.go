package aside

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

// Documents are what a revision is made from, as far as a rollback undoes it.
type Documents struct {
	// Revision is the one that has them, if any does.
	Revision int
	// Environment has its overrides laid over it.
	Environment, Stack []byte
	StackVersion       int
	// OwnStack is set if Stack is not that version as it is stored, because some of it is set aside.
	OwnStack bool
	// Pins may have several for one reference, of which the first holds.
	Pins []v1alpha1.Pin
}

// Without returns d with the values that running has for the given fields.
func (d Documents) Without(fields Fields, running Documents) Documents {
	mixed, old := d.parse(), running.parse()
	var oldStack bool
	for _, f := range fields {
		switch {
		case f.Kind == v1alpha1.SetAsidePin:
			d.Pins = slices.Concat([]v1alpha1.Pin{f.Instead}, d.Pins)
		case f.same(stackVersion):
			oldStack = true
			restore(mixed.environment, object{"spec": object{"stackVersion": running.StackVersion}}, f.Path)
		default:
			restore(mixed.root(f.Kind), old.root(f.Kind), f.Path)
		}
	}
	d.Environment = encode(mixed.environment)
	switch {
	case !oldStack && reflect.DeepEqual(mixed.stack, decode(d.Stack)):
	case oldStack, reflect.DeepEqual(mixed.stack, old.stack):
		d.Stack = running.Stack
		d.StackVersion = running.StackVersion
		d.OwnStack = running.OwnStack
	default:
		d.Stack = encode(mixed.stack)
		d.OwnStack = true
	}
	return d
}

// restore gives the field at path what it has in from. A map that was there only for the field goes with it.
func restore(into, from object, path []string) {
	key := path[0]
	old, had := from[key]
	if len(path) > 1 {
		inner, _ := into[key].(object)
		if inner == nil {
			inner = object{}
		}
		below, _ := old.(object)
		restore(inner, below, path[1:])
		old = inner
		had = had || len(inner) > 0
	}
	into[key] = old
	if !had {
		delete(into, key)
	}
}

type object = map[string]any

// trees are Documents, decoded.
type trees struct {
	Documents
	environment, stack object
}

func (d Documents) parse() trees { return trees{d, decode(d.Environment), decode(d.Stack)} }

func (t trees) root(kind v1alpha1.SetAsideKind) object {
	if kind == v1alpha1.SetAsideStack {
		return t.stack
	}
	return t.environment
}

// value is what t makes of a field.
func (t trees) value(f Field) any {
	switch {
	case f.same(stackVersion):
		return t.StackVersion
	case f.Kind != v1alpha1.SetAsidePin:
		return plain.At(t.root(f.Kind), f.Path...)
	}
	pin := t.pin(f.Pin.FloatingRef)
	return pin.Resolved + pin.Digest
}

func (t trees) agrees(other trees, f Field) bool {
	return reflect.DeepEqual(t.value(f), other.value(f))
}

func (d Documents) pin(ref v1alpha1.FloatingRef) v1alpha1.Pin {
	if i := slices.IndexFunc(d.Pins, func(pin v1alpha1.Pin) bool { return pin.FloatingRef == ref }); i >= 0 {
		return d.Pins[i]
	}
	return v1alpha1.Pin{}
}

var stackVersion = specField("stackVersion")

// namesVersion reports whether the Environment does not follow its Stack.
func (t trees) namesVersion() bool {
	return plain.At(t.environment, stackVersion.Path...) != plain.Absent
}

// policies say how an environment is treated, and not what runs there. They hold as they are stored.
var policies = []string{
	"approval", "failAfter", "lend", "notSecret", "onFailure", "overrides", "promoteFrom", "protected", "stackVersion", "timeout",
	"ttl", "updates", "volumes", "windows",
}

// IsPolicy reports whether a field of an Environment's spec is one of the policies.
func IsPolicy(field string) bool { return slices.Contains(policies, field) }

// differences lists the fields that stored has otherwise than running.
func differences(stored, running trees) (fields Fields) {
	var walk func(Field)
	walk = func(f Field) {
		is, was := stored.value(f), running.value(f)
		if len(f.Path) == 2 && slices.Contains(policies, f.Path[1]) || reflect.DeepEqual(is, was) {
			return
		}
		keys, _ := plain.Keys(is, was)
		if len(keys) == 0 || whole(f, stored, running) {
			f.Digest = digest(is)
			fields = append(fields, f)
			return
		}
		for _, key := range keys {
			walk(Field{Kind: f.Kind, Path: append(slices.Clone(f.Path), key)})
		}
	}
	walk(Field{Kind: v1alpha1.SetAsideStack, Path: []string{"spec"}})
	walk(Field{Kind: v1alpha1.SetAsideEnvironment, Path: []string{"metadata", "labels"}})
	walk(specField())
	if f := stackVersion; !stored.agrees(running, f) && (stored.namesVersion() || running.namesVersion()) {
		f.Digest = digest(plain.At(stored.environment, f.Path...))
		fields = append(fields, f)
	}
	for _, pin := range stored.Pins {
		f := Field{Kind: v1alpha1.SetAsidePin, Pin: pin, Instead: running.pin(pin.FloatingRef)}
		if f.Instead.Resolved != "" && !pins.Has([]v1alpha1.Pin{f.Instead}, stored.pin(pin.FloatingRef)) && !fields.has(f) {
			fields = append(fields, f)
		}
	}
	return fields
}

// whole reports whether a map counts as one field, because a part of it would make no sense:
// a ref, or a named thing such as a component that has been added or removed.
func whole(f Field, stored, running trees) bool {
	path, inStack := f.Path, f.Kind == v1alpha1.SetAsideStack
	if len(path) < 2 || path[0] != "spec" {
		return false
	}
	if len(path) == 5 && path[4] == "ref" {
		return true
	}
	if stored.value(f) != plain.Absent && running.value(f) != plain.Absent {
		return false
	}
	// An Environment's own components are whole. Those of its Stack it only adds to.
	if !inStack && (plain.At(stored.stack, path...) != plain.Absent || plain.At(running.stack, path...) != plain.Absent) {
		return false
	}
	switch len(path) {
	case 2:
		return path[1] == "borrow"
	case 3:
		return slices.Contains([]string{"components", "parameters", "sources", "templates"}, path[1])
	case 6:
		return path[3] == "manifests" && path[4] == "objects" || path[3] == "kustomize" && path[4] == "patches"
	}
	return false
}

func digest(value any) string {
	if value == plain.Absent {
		return "absent"
	}
	return fmt.Sprintf("%x", sha256.Sum256(encode(value)))
}

// decode reads a stored document, and keeps its numbers' digits.
func decode(document []byte) (root object) {
	root, _ = plain.Decode(document).(object) // It was checked when it was stored.
	return root
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // It came from JSON.
	return data
}
