package rendered

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// hideSecrets hides what is secret in an object's tree. findings are the detector's in that tree.
func (o *object) hideSecrets(known *secrets, findings []sensitive.Finding) {
	h := hider{known, o}
	decoyed := noDecoy
	if o.decoyed != nil {
		decoyed = withoutBookkeeping(o.decoyed)
	}
	fields, _ := o.tree.(map[string]any)
	h.entries(fields, decoyed)
	for _, f := range findings {
		f.Replace(func(value any) any {
			part, _ := value.(hidden)
			if part.lines != "" && strings.Contains(part.withheld, f.Value) && !strings.Contains(part.lines, f.Value) {
				return part
			}
			return hide(value)
		})
	}
	if o.is("", "Secret") {
		hideData(fields, "data")
		hideData(fields, "stringData")
	}
}

func hideData(secret map[string]any, field string) {
	entries, ok := secret[field].(map[string]any)
	for key, value := range entries {
		entries[key] = hide(value)
	}
	if !ok && secret[field] != nil {
		secret[field] = hide(secret[field])
	}
}

// noDecoy takes the place of a decoyed value in an object that has no such twin.
var noDecoy any = struct{ none bool }{}

// hider changes the tree of one object in place.
type hider struct {
	known *secrets
	*object
}

// value hides what differs from the rendering with decoys, and what holds a known secret.
func (h hider) value(value, decoyed any) any {
	if text, ok := value.(string); ok {
		return h.text(text, decoyed)
	}
	if decoyed != noDecoy && reflect.TypeOf(value) != reflect.TypeOf(decoyed) {
		return h.derived(value)
	}
	switch v := value.(type) {
	case map[string]any:
		h.entries(v, decoyed)
		return v
	case []any:
		return h.items(v, decoyed)
	}
	if number, _ := value.(json.Number); decoyed != noDecoy && value != decoyed || h.mayBeDerived(string(number)) {
		return h.derived(value)
	}
	if h.known.any() && h.known.in(textOf(value)) {
		return hide(value)
	}
	return value
}

// derived hides a value that is made of a secret.
func (h hider) derived(value any) hidden {
	h.unshown = append(h.unshown, value)
	return hide(value)
}

func (h hider) entries(fields map[string]any, decoyed any) {
	for key, field := range fields {
		twin := decoyed
		if decoyed != noDecoy {
			twin = plain.At(decoyed, key)
		}
		text, _ := field.(string)
		switch {
		case twin == plain.Absent && key != v1alpha1.Varies, h.known.in(key), h.mayBeDerived(key):
			h.unshown = append(h.unshown, key, field)
			fields[key] = hidden{real: field, key: true}
		case h.known.any() && isChecksum(key, text):
			// Guesses at a secret could be tried against it.
			fields[key] = hide(field)
		default:
			fields[key] = h.value(field, twin)
		}
	}
}

func (h hider) items(items []any, decoyed any) any {
	others, _ := decoyed.([]any)
	if decoyed != noDecoy && len(others) != len(items) {
		if !tellsApart(items, []string{"name"}) {
			return h.derived(items)
		}
		name := func(item any) string { return realAt(item, "name") }
		others = mapItems(match(mapItems(others, name), mapItems(items, name), nil), func(i int) any { return itemAt(others, i) })
	}
	for i, item := range items {
		if decoyed == noDecoy {
			items[i] = h.value(item, noDecoy)
		} else {
			items[i] = h.value(item, others[i])
		}
	}
	return items
}

func (h hider) text(text string, decoyed any) any {
	differs := decoyed != noDecoy && decoyed != text
	if !isMultiline(text) {
		// Of a name that varies, only the start is left.
		start, varies := strings.CutSuffix(text, v1alpha1.Varies)
		switch {
		case differs && (!varies || !strings.HasPrefix(textOf(decoyed), start)), h.mayBeDerived(text):
			return h.derived(text)
		case h.known.in(text), h.unchecked && h.known.everyday[text] && !h.isPlain(text):
			return hide(text)
		}
		return text
	}
	if h.known.whole[strings.TrimSpace(text)] {
		return hide(text)
	}
	isNew := lacks(decoyed)
	rest, withheld := replaceLines(text, sensitive.Mask, func(line string) bool {
		return differs && line != v1alpha1.Varies+"\n" && isNew(line) || h.known.in(strings.TrimSpace(line)) || h.mayBeDerived(line)
	})
	switch {
	case h.known.in(rest):
		return hide(text)
	case withheld == "":
		return text
	}
	h.unshown = append(h.unshown, withheld)
	return hidden{real: text, lines: rest, withheld: withheld}
}

// isPlain holds for a value that is more likely there by chance than as a copy.
func (h hider) isPlain(text string) bool {
	return slices.Contains(h.known.public, text) || slices.Contains([]string{"", "true", "false", "v1", h.name}, text)
}
