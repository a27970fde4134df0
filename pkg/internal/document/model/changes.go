package model

import (
	"reflect"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Keeps says whether later still holds every change that mine made to before,
// which may be nil. Maps are compared key by key and lists as a whole, as they merge.
func Keeps(before, mine, later *Resolved) bool { return Influences(before, mine, later, later) }

// agree takes a null for different from an absent value, as Helm does.
func agree(a, b map[string]any, path string) bool {
	return reflect.DeepEqual(plain.At(a, path), plain.At(b, path))
}

// leaves gives every value in r that is not a map of further values, by its path.
func leaves(r *Resolved) map[string]any {
	found := map[string]any{}
	if r == nil {
		return found
	}
	byName := struct {
		*Resolved
		Components map[string]Component `json:",omitempty"`
	}{r, map[string]Component{}}
	for _, c := range r.Components {
		byName.Components[c.Name] = c
	}
	flatten("", plain.Of(byName), found)
	return found
}

func flatten(path string, value any, found map[string]any) {
	fields, _ := value.(map[string]any)
	if len(fields) == 0 {
		found[path] = value
	}
	for key, field := range fields {
		flatten(path+strconv.Quote(key), field, found)
	}
}

// Without gives the document later as it would be had mine not changed before.
// It reports false if later does not have all of that change.
func Without(before, mine, later []byte) ([]byte, bool) {
	document, ok := without(plain.Decode(before), plain.Decode(mine), plain.Decode(later))
	return plain.Encode(document), ok
}

func without(before, mine, later any) (any, bool) {
	switch {
	case reflect.DeepEqual(before, mine):
		return later, true
	case reflect.DeepEqual(mine, later):
		return before, true
	}
	keys, ok := plain.Keys(before, mine, later)
	if !ok {
		return nil, false
	}
	fields := map[string]any{}
	for _, key := range keys {
		field, ok := without(plain.At(before, key), plain.At(mine, key), plain.At(later, key))
		if !ok {
			return nil, false
		}
		if field != plain.Absent {
			fields[key] = field
		}
	}
	return fields, true
}

// Influences is [Keeps] for a change that shares a value with a later one, as when both feed one string or list.
// It says whether each value that mine changed is either kept, or differs from that in otherwise,
// which is later without mine's change to the documents. That is nil if later cannot do without it.
func Influences(before, mine, later, otherwise *Resolved) bool {
	old, wanted, now, other := leaves(before), leaves(mine), leaves(later), leaves(otherwise)
	for _, side := range []map[string]any{old, wanted} {
		for path := range side {
			if !agree(old, wanted, path) && !agree(wanted, now, path) && agree(now, other, path) {
				return false
			}
		}
	}
	return true
}
