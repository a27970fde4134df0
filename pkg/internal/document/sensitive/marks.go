package sensitive

import (
	"encoding/json"
	"fmt"
	"strings"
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
func (m Marks) Cover(f Finding) bool { return len(m) > 0 && m.cover(f.keys()) }

func (m Marks) cover(keys string) bool {
	for more := true; more; _, keys, more = strings.Cut(keys, "\n") {
		if m[strings.ReplaceAll(keys, "\n", ".")] {
			return true
		}
	}
	return false
}

// keys gives f's key below as many of its parents as a mark can name, one on each line.
func (f Finding) keys() string {
	keys := ""
	for n := f.name; n != nil && len(n.key)+len(keys) <= LongestMark; n = n.parent {
		keys = "\n" + n.key + keys
	}
	return strings.TrimPrefix(keys, "\n")
}

// Mark is the entry of spec.notSecret for f. It has the key's parent, for "password" alone would cover every password.
func (f Finding) Mark() string {
	if f.name == nil || f.name.parent == nil {
		return f.Key()
	}
	parent := f.name.parent.key
	if parent == "" || len(parent)+len(f.Key()) >= LongestMark || strings.ContainsAny(parent, ",\n") {
		return f.Key()
	}
	return parent + "." + f.Key()
}

// Remedy names both ways out of a refusal.
func (f Finding) Remedy() string {
	return fmt.Sprintf("keep it in a secret component, or if it is no secret, list %.*q in spec.notSecret of the Stack or the Environment",
		LongestMark, f.Mark())
}
