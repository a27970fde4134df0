package model

import (
	"bytes"
	"encoding/json"
)

// encodePlain writes JSON with sorted keys and no space.
func encodePlain(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Plain values always encode.
	return bytes.TrimSpace(out.Bytes())
}

// plainJSON decodes JSON that is known to be valid, and keeps its numbers' digits.
func plainJSON(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

func specField(document any, path []string) any {
	for _, key := range append([]string{"spec"}, path...) {
		fields, _ := document.(map[string]any)
		document = fields[key]
	}
	return document
}

func withField(tree any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	fields, _ := tree.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[path[0]] = withField(fields[path[0]], path[1:], value)
	return fields
}
