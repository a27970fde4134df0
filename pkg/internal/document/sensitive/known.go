package sensitive

import (
	"maps"
	"regexp"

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
	s := &search{}
	s.run(values, k.reached)
	news := Known{uses: map[use]bool{}, reached: s.reached}
	for _, f := range s.found {
		news.uses[use{f.Value, f.keys(), f.Readable()}] = false
	}
	return Join(k, news)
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
