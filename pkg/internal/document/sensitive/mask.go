package sensitive

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Mask stands for a secret. No document may hold it, so a masked copy cannot be applied by accident.
const Mask = "(masked-by-stackbridge)"

// Masker hides the secrets that it knows, and those that it finds.
type Masker struct {
	// secret is false for the value of a false alarm.
	secret map[string]bool
	// quotes finds the known ones within a text.
	quotes  *quotes
	digests map[string]bool
}

// Masker prepares to hide what k knows.
func (k Known) Masker() Masker {
	m := Masker{secret: k.secrets(), quotes: newQuotes()}
	for value, secret := range m.secret {
		if secret {
			m.quotes.add(value)
			// Digests reveal nothing if all are false alarms.
			m.digests = k.digests
		}
	}
	return m
}

func (m Masker) harmless(value string) bool {
	secret, known := m.secret[value]
	return known && !secret
}

// JSON gives data with the mask in the place of each string or number that holds a secret. One that is
// only in part a secret goes whole, because a wrong guess at the secret's end would show the rest.
// The fields that name a document or an object stay. If there is nothing to hide, the result is data itself.
func (m Masker) JSON(data []byte) []byte {
	shown := []byte(m.hideDigests(string(data)))
	value, changed := plain.Decode(shown), !bytes.Equal(shown, data)
	var last *place
	for _, f := range Find(value) {
		switch {
		case m.harmless(f.Value):
		case f.at == nil:
			value = Mask
			changed = true
		case f.at != last:
			f.Replace(func(any) any { return Mask })
			last = f.at
			changed = true
		}
	}
	value = rewrite(value, nil, func(text string, at *place) bool {
		hide := !at.names() && m.Holds(text)
		changed = changed || hide
		return hide
	})
	if !changed {
		return data
	}
	dropDigest(value)
	return plain.Encode(value)
}

// Holds reports whether text is or quotes a known secret.
func (m Masker) Holds(text string) bool {
	return m.secret[text] || m.quotes.hide(text) != text
}

// HideQuotes hides the secrets in a text, but for the pieces of them that public has too, as an address has a namespace's name.
func HideQuotes(text string, secrets []string, public string) string {
	q := newQuotes()
	for _, secret := range secrets {
		q.add(secret)
	}
	maps.DeleteFunc(q.pieces, func(piece string, _ bool) bool { return strings.Contains(public, piece) })
	return q.hide(text)
}

// Message hides the secrets that a message quotes, and keeps its other words.
func (m Masker) Message(text string) string {
	s, at := newSearch(nil, nil), site{depth: 1}
	s.shaped(text, at)
	if mentionsSecret(text) {
		s.assignments(text, at, oneWord)
	}
	if len(s.found) > 0 {
		own := newQuotes()
		for _, f := range s.found {
			if !m.harmless(f.Value) {
				own.add(f.Value)
			}
		}
		text = own.hide(text)
	}
	return m.hideDigests(m.quotes.hide(text))
}

// rewrite masks, in place, each string and number that hide picks.
func rewrite(value any, at *place, hide func(string, *place) bool) any {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			v[key] = rewrite(field, &place{at, key, -1, v}, hide)
		}
	case []any:
		for i, item := range v {
			v[i] = rewrite(item, &place{at, "", i, v}, hide)
		}
	case json.Number:
		if hide(v.String(), at) {
			return Mask
		}
	case string:
		if hide(v, at) {
			return Mask
		}
	}
	return value
}

// Replace changes, in the map or list where f was found, the value that holds it.
func (f Finding) Replace(change func(value any) any) {
	switch in := f.at.in.(type) {
	case map[string]any:
		in[f.at.key] = change(in[f.at.key])
	case []any:
		in[f.at.index] = change(in[f.at.index])
	}
}

// names reports whether p is one of the fields that say which document or object this is.
func (p *place) names() bool {
	if p != nil && p.parent != nil && p.parent.parent == nil && p.parent.key == "metadata" {
		return p.key == "name" || p.key == "namespace"
	}
	return p != nil && p.parent == nil && (p.key == "kind" || p.key == "apiVersion")
}

// Reply masks the JSON values and the messages in what pointer points to, and reports whether that has changed any.
// A message is any string of several words, a Reason, or within one of the madeOfValues.
// So names stay, and a new field is covered unasked.
func (m Masker) Reply(pointer any) bool { return m.within(reflect.ValueOf(pointer), nil) }

// madeOfValues are the fields in which a single word can have come from a value.
var madeOfValues = []string{"Message", "URLs", "Images", "Hosts", "Leftovers"}

// isText reports whether a string is a message even if it has one word. A Reason that has a type of its own is an enum.
func isText(t reflect.Type, path []string) bool {
	return slices.ContainsFunc(path, func(field string) bool {
		return slices.Contains(madeOfValues, field) || field == "Reason" && t == reflect.TypeFor[string]()
	})
}

// within masks v, which is reached through the named fields of structs.
func (m Masker) within(v reflect.Value, path []string) (changed bool) {
	switch kind := v.Kind(); {
	case !v.IsValid():
	case v.Type() == reflect.TypeFor[v1alpha1.Value](), v.Type() == reflect.TypeFor[json.RawMessage]():
		masked := m.JSON(v.Bytes())
		changed = !bytes.Equal(masked, v.Bytes())
		v.SetBytes(masked)
	case kind == reflect.String:
		masked := m.hideDigests(v.String())
		if isText(v.Type(), path) || strings.Contains(masked, " ") {
			masked = m.Message(masked)
		}
		changed = masked != v.String()
		v.SetString(masked)
	case kind == reflect.Pointer:
		return m.within(v.Elem(), path)
	case kind == reflect.Slice:
		for i := range v.Len() {
			changed = m.within(v.Index(i), path) || changed
		}
	case kind == reflect.Map:
		for _, key := range v.MapKeys() {
			// An entry cannot be changed in place.
			entry := reflect.New(v.Type().Elem()).Elem()
			entry.Set(v.MapIndex(key))
			changed = m.within(entry, path) || changed
			v.SetMapIndex(key, entry)
		}
	case kind == reflect.Struct:
		for f, value := range v.Fields() {
			changed = f.IsExported() && m.within(value, append(path, f.Name)) || changed
		}
	}
	return changed
}
