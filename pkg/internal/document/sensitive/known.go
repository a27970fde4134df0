package sensitive

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Known is what has been learnt of the secrets in documents and objects, so that they are also recognised where
// nothing marks them: under another key, or quoted in a message. It never changes. The zero value knows of none.
type Known struct {
	// uses says of each whether a mark covers it.
	uses map[use]bool
	// reached are the references that lead to a secret's place.
	reached map[string]meaning
	// digests holds the starts of those that were made of a secret.
	digests map[string]bool
}

// use is a value under the keys that mark it as a secret.
type use struct {
	value, keys string
	readable    bool
}

// Learn returns k with what is found in values, which are as [Decode] gives them.
func (k Known) Learn(values ...any) Known {
	s := newSearch(values, k.reached)
	news := Known{uses: map[use]bool{}, reached: s.reached}
	for _, f := range s.found {
		news.uses[use{f.Value, f.keys(), f.Readable()}] = false
	}
	return Join(k, news)
}

// WithSecrets returns k with values that are secret whatever they look like.
func (k Known) WithSecrets(values ...string) Known {
	next := Join(k)
	for _, value := range values {
		next.uses[use{value: value}] = false
	}
	return next
}

// Except returns k with the false alarms that marks name. Give it only today's, so that a mark can be taken back.
func (k Known) Except(marks Marks) Known {
	if len(marks) == 0 {
		return k
	}
	k.uses = maps.Clone(k.uses)
	for u, covered := range k.uses {
		k.uses[u] = covered || marks.cover(u.keys)
	}
	return k
}

// Join returns all that is known to any.
func Join(all ...Known) Known {
	joined := Known{map[use]bool{}, map[string]meaning{}, map[string]bool{}}
	for _, k := range all {
		for u, covered := range k.uses {
			joined.uses[u] = joined.uses[u] || covered
		}
		for reference, as := range k.reached {
			joined.reached[reference] = max(joined.reached[reference], as)
		}
		maps.Copy(joined.digests, k.digests)
	}
	return joined
}

// secrets says of each value whether it is secret. A mark does not excuse a use under another key that marks a secret.
// It does excuse the parameter or the variable that the value comes from.
func (k Known) secrets() map[string]bool {
	marked, secret := map[string]bool{}, map[string]bool{}
	for u, covered := range k.uses {
		marked[u.value] = marked[u.value] || covered
	}
	for u, covered := range k.uses {
		secret[u.value] = secret[u.value] || !marked[u.value] || !covered && !u.readable
	}
	return secret
}

// shortestDigest is the fewest digits to which a digest is cut for show.
const shortestDigest = 7

var (
	hexDigits = regexp.MustCompile(`[0-9a-f]{7,}`)
	hashAtEnd = regexp.MustCompile(`[-:]([0-9a-f]{7,})$`)
)

// WithDigests returns k with digests of what holds a secret, and names that end in one. Guesses could be tried against them.
func (k Known) WithDigests(texts ...string) Known {
	news := Known{digests: map[string]bool{}}
	for _, text := range texts {
		if match := hashAtEnd.FindStringSubmatch(text); match != nil {
			news.digests[match[1][:shortestDigest]] = true
		}
	}
	return Join(k, news)
}

func (m Masker) hideDigests(text string) string {
	if len(m.digests) == 0 {
		return text
	}
	return hexDigits.ReplaceAllStringFunc(text, func(digits string) string {
		if m.digests[digits[:shortestDigest]] {
			return Mask
		}
		return digits
	})
}

// dropDigest takes from a masked object the digest of the real one.
func dropDigest(value any) {
	annotations, _ := plain.Field(value, "metadata", "annotations").(map[string]any)
	delete(annotations, v1alpha1.AnnotationDigest)
}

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
