// Package plain handles JSON values that have no Go type: nil, bool, string, [json.Number], []any and map[string]any. It is pure.
package plain

import (
	"bytes"
	"encoding/json"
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
