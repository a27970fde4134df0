package rendered

import (
	"cmp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// own has the words that are an environment's own.
type own struct{ name, namespace string }

// reading is a set of things that a word may stand for.
type reading int

const (
	asItself reading = 1 << iota
	asName
	asNamespace
)

// pattern is the text of one environment, cut where it has that environment's own words.
// Only the texts of others tell whether such a word is there by chance.
type pattern struct {
	start string
	slots []slot
}

type slot struct {
	word     string
	readings reading
	// then is the text up to the next slot.
	then string
}

func newPattern(text string, o own) pattern {
	var p pattern
	from := 0
	finish := func(to int) {
		if len(p.slots) == 0 {
			p.start = text[:to]
		} else {
			p.slots[len(p.slots)-1].then = text[from:to]
		}
	}
	for i := 0; i < len(text); i++ {
		if word := o.wordAt(text, i); word != "" {
			finish(i)
			p.slots = append(p.slots, slot{word: word, readings: o.readings(word, word)})
			from = i + len(word)
			i = from - 1
		}
	}
	finish(len(text))
	return p
}

// wordAt gives the longer of the own words that stand at i, and not within another word.
func (o own) wordAt(text string, i int) (longest string) {
	// The text may be JSON, where a line starts after the n of its escape.
	if i > 0 && isAlphanumeric(text[i-1]) && (i < 2 || text[i-2] != '\\') {
		return ""
	}
	for _, word := range [...]string{o.name, o.namespace} {
		end := i + len(word)
		if len(word) > len(longest) && strings.HasPrefix(text[i:], word) && (end == len(text) || !isAlphanumeric(text[end])) &&
			strings.Trim(word, "0123456789") != "" {
			longest = word
		}
	}
	return longest
}

func isAlphanumeric(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
}

// readings says what word can be in this environment, where the pattern has original.
func (o own) readings(word, original string) (r reading) {
	for i, text := range [...]string{original, o.name, o.namespace} {
		if word == text {
			r |= 1 << i
		}
	}
	return r
}

// fit reports whether text is the same in another environment, and gives the pattern with the readings that suit both.
func (p pattern) fit(text string, o own) (pattern, bool) {
	rest, ok := strings.CutPrefix(text, p.start)
	if !ok {
		return p, false
	}
	narrowed := pattern{start: p.start}
	for _, s := range p.slots {
		found := ""
		for _, word := range [...]string{s.word, o.name, o.namespace} {
			after, ok := strings.CutPrefix(rest, word)
			if ok && len(word) > len(found) && s.readings&o.readings(word, s.word) != 0 && strings.HasPrefix(after, s.then) {
				found = word
			}
		}
		if found == "" {
			return p, false
		}
		rest = rest[len(found)+len(s.then):]
		s.readings &= o.readings(found, s.word)
		narrowed.slots = append(narrowed.slots, s)
	}
	return narrowed, rest == ""
}

// String has placeholders for the words that differ between the environments.
func (p pattern) String() string {
	var text strings.Builder
	text.WriteString(p.start)
	for _, s := range p.slots {
		switch {
		case s.readings&asItself != 0:
			text.WriteString(s.word)
		case s.readings&asName != 0:
			text.WriteString(v1alpha1.OwnName)
		case s.readings&asNamespace != 0:
			text.WriteString(v1alpha1.OwnNamespace)
		}
		text.WriteString(s.then)
	}
	return text.String()
}

func ownOf(c v1alpha1.RenderedChange) own {
	if len(c.Environments) != 1 {
		return own{}
	}
	return own{c.Environments[0].Name, cmp.Or(c.Namespace, c.Environments[0].Name)}
}
