package sensitive

import (
	"encoding/json"
	"fmt"
)

// LongestMark is the most bytes in one entry of spec.notSecret.
const LongestMark = 200

// Marks are the keys that spec.notSecret calls false alarms. Each may have its parents before it, as in csrf.token.
type Marks map[string]bool

// NewMarks makes them of the entries of that list.
func NewMarks(keys ...string) Marks {
	marks := Marks{}
	for _, key := range keys {
		marks[key] = true
	}
	return marks
}

// MarksOf reads those of stored documents.
func MarksOf(documents ...[]byte) Marks {
	var keys []string
	for _, data := range documents {
		var document struct{ Spec struct{ NotSecret []string } }
		_ = json.Unmarshal(data, &document) // What cannot be read marks nothing.
		keys = append(keys, document.Spec.NotSecret...)
	}
	return NewMarks(keys...)
}

// Cover reports whether f is a false alarm.
func (m Marks) Cover(f Finding) bool {
	path := ""
	for n := f.name; len(m) > 0 && n != nil && len(n.key)+len(path) <= LongestMark; n = n.parent {
		if m[n.key+path] {
			return true
		}
		path = "." + n.key + path
	}
	return false
}

// Remedy names both ways out of a refusal.
func (f Finding) Remedy() string {
	return fmt.Sprintf("keep it in a secret component, or if it is no secret, list %.*q in spec.notSecret of the Stack or the Environment",
		LongestMark, f.Key())
}
