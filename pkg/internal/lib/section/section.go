// Package section lets a feature keep a typed value in a stored JSON object without the store knowing the feature.
//
// A feature declares its section once, in a package variable. Like a type that is added to a Kubernetes scheme,
// it is then decoded whenever a [Map] is, so a value that cannot be read fails the query and never passes for empty.
package section

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
)

var decoders = map[string]func(json.RawMessage) (any, error){}

// Section is one key of a [Map], and the type of its value.
type Section[T any] struct{ key string }

// New declares a section. Its key is stored, and must be the only one of that name.
func New[T any](key string) Section[T] {
	if decoders[key] != nil {
		panic("section " + key + " is declared twice")
	}
	decoders[key] = func(text json.RawMessage) (any, error) {
		var value T
		err := json.Unmarshal(text, &value)
		return value, err
	}
	return Section[T]{key}
}

// Map holds the sections that are not empty.
type Map map[string]any

// Get returns the section's value, which is zero if m has none.
func (s Section[T]) Get(m Map) T {
	value, _ := m[s.key].(T)
	return value
}

// Set replaces *m with a copy that has the value, so a struct that holds a Map can be copied like any other.
func (s Section[T]) Set(m *Map, value T) {
	next := Map{}
	maps.Copy(next, *m)
	next[s.key] = value
	if v := reflect.ValueOf(value); v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0 {
		delete(next, s.key)
	}
	*m = next
}

// UnmarshalJSON reads the declared sections of an object, and skips its other keys.
func (m *Map) UnmarshalJSON(text []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	*m = Map{}
	for key, field := range fields {
		if decode := decoders[key]; decode != nil {
			value, err := decode(field)
			if err != nil {
				return fmt.Errorf("reading %s: %w", key, err)
			}
			(*m)[key] = value
		}
	}
	return nil
}
