package sensitive

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Reply masks the JSON values and the messages in what pointer points to, and reports whether that has changed any.
// A message is any string of several words, or within one of the madeOfValues. So names stay, and a new field is covered unasked.
func (m Masker) Reply(pointer any) bool { return m.within(reflect.ValueOf(pointer), nil) }

// madeOfValues are the fields in which a single word can have come from a value.
var madeOfValues = []string{"Message", "URLs", "Images", "Hosts", "Leftovers"}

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
		ofValues := slices.ContainsFunc(path, func(field string) bool { return slices.Contains(madeOfValues, field) })
		if ofValues || strings.Contains(masked, " ") {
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
