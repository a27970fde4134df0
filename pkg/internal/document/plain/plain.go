// Package plain handles JSON values that have no Go type: nil, bool, string, [json.Number], []any and map[string]any. It is pure.
package plain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Encode writes JSON with sorted keys, no space, and no escapes for HTML. Plain values always encode.
func Encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// Decode reads JSON, and keeps every digit of its numbers. What is no JSON gives nil.
func Decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// Of gives the JSON form of a Go value, which must have one.
func Of(value any) any { return Decode(Encode(value)) }

// Field follows a path through maps. It gives nil where there is none.
func Field(tree any, path ...string) any {
	for _, key := range path {
		fields, _ := tree.(map[string]any)
		tree = fields[key]
	}
	return tree
}

// Absent stands for a field that is not there, where a null is a value like any other.
var Absent any = struct{}{}

// At is like [Field], but gives [Absent] where there is none.
func At(tree any, path ...string) any {
	for _, key := range path {
		fields, _ := tree.(map[string]any)
		var ok bool
		if tree, ok = fields[key]; !ok {
			return Absent
		}
	}
	return tree
}

// Keys lists, in order, those of all the values. It reports false if one is neither a map nor [Absent].
func Keys(values ...any) (keys []string, ok bool) {
	for _, value := range values {
		fields, isMap := value.(map[string]any)
		if !isMap && value != Absent {
			return nil, false
		}
		keys = slices.AppendSeq(keys, maps.Keys(fields))
	}
	slices.Sort(keys)
	return slices.Compact(keys), true
}

// Texts visits each string in the value of a field, in order, and names its field as in spec.env[0].value.
func Texts(field string, value any, visit func(field, text string)) {
	switch v := value.(type) {
	case string:
		visit(field, v)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			Texts(strings.TrimPrefix(field+"."+key, "."), v[key], visit)
		}
	case []any:
		for i, item := range v {
			Texts(fmt.Sprintf("%s[%d]", field, i), item, visit)
		}
	}
}

// With sets the field at path, in place, and makes the maps that lead to it. It returns the tree.
func With(tree any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	fields, _ := tree.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[path[0]] = With(fields[path[0]], path[1:], value)
	return fields
}
