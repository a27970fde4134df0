// Package sensitive finds passwords, tokens and keys in JSON values, and masks them. It is pure.
//
// It judges by a value's key and by its shape, so it can be wrong both ways. Its work is linear in its input.
package sensitive

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Kind says what gave a secret away, worded to follow "holds".
type Kind string

// The kinds of finding.
const (
	KindKey        Kind = "what its key calls a password, a token or the like"
	KindText       Kind = "a password, a token or the like in its text"
	KindURL        Kind = "a password in a URL"
	KindData       Kind = "the data of a Secret"
	KindPrivateKey Kind = "a private key"
	KindToken      Kind = "what has the shape of an access token"
	KindFlow       Kind = "a value that is used as a password, a token or the like"
)

// Finding is one secret value.
type Finding struct {
	Kind Kind
	// Value is the secret alone, without the text around it.
	Value string
	at    *place
	name  *name
}

// Field is the path to the string or number that holds the secret, as in spec.values.env[0].value.
func (f Finding) Field() string { return f.at.String() }

// Key is the one that speaks of the value.
func (f Finding) Key() string {
	if f.name == nil {
		return ""
	}
	return f.name.key
}

// Readable reports whether expressions can carry the value elsewhere, as they can a parameter's.
func (f Finding) Readable() bool {
	for p := f.at; p != nil; p = p.parent {
		if readAs[p.key] != "" {
			return true
		}
	}
	return false
}

// In reports whether JSON has the value anywhere, as it is or in base64. A short one is in too many words to count.
func (f Finding) In(data []byte) bool {
	const shortest = 6
	return len(f.Value) >= shortest &&
		slices.ContainsFunc(spellings(f.Value), func(text string) bool { return bytes.Contains(data, []byte(text)) })
}

// Find lists the secrets in values as [Decode] gives them. An expression in one may read another.
func Find(values ...any) []Finding { return newSearch(values, nil).found }

// place is where a value stands. Its path is spelled only on demand, for keys can be long and findings many.
type place struct {
	parent *place
	key    string
	// index is -1 in a map.
	index int
	// in is the map or the list.
	in any
}

func (p *place) String() string {
	switch {
	case p == nil:
		return ""
	case p.index >= 0:
		return p.parent.String() + "[" + strconv.Itoa(p.index) + "]"
	}
	return strings.TrimPrefix(p.parent.String()+"."+p.key, ".")
}

// name is the key that speaks of a value, below those of its parents. It differs from
// the place where a name has its value beside it, and where the key stands within a text.
type name struct {
	parent *name
	key    string
}

func (n *name) is(key string) bool { return n != nil && n.key == key }

// site is a value's place, and what the way there has said of it.
type site struct {
	at   *place
	name *name
	says meaning
	// each is what a key such as passwords says of the entries of its map.
	each meaning
	// depth counts the texts that the value is embedded in. Within one, at stays the text's own.
	depth int
	// patchesSecret is set in a patch whose target can be a Secret.
	patchesSecret bool
}

func (s site) field(fields map[string]any, key string) site {
	if s.depth == 0 {
		s.at = &place{s.at, key, -1, fields}
	}
	return s
}

func (s site) item(items []any, index int) site {
	if s.depth == 0 {
		s.at = &place{s.at, "", index, items}
	}
	// A map in a list is a record, whose fields speak for themselves.
	s.each = nothing
	return s
}

// named gives the site that key speaks of.
func (s site) named(key string) site {
	s.name = &name{s.name, key}
	if s.says >= refers {
		return s
	}
	each := s.each
	s.says = meaningOf(key)
	s.each = pluralOf(s.name)
	if each != nothing && s.says == nothing {
		s.says = entryOf(each, key)
	}
	return s
}

// search is one look at some values.
type search struct {
	found []Finding
	flows
	// expressions are those of the string that is being read.
	expressions []string
}

// newSearch looks at values. It also follows the references in read, which other values have put in a secret's place.
func newSearch(values []any, read map[string]meaning) *search {
	s := &search{flows: flows{definitions: map[string][]definition{}, reached: map[string]meaning{}}}
	for reference, as := range read {
		s.reach(reference, as)
	}
	for _, value := range values {
		s.value(value, site{})
	}
	s.follow()
	return s
}

func (s *search) value(value any, at site) {
	switch v := value.(type) {
	case map[string]any:
		s.fields(v, at)
	case []any:
		s.items(v, at)
	case json.Number:
		if at.says == password || at.says == data {
			s.judge(v.String(), KindKey, at)
		}
	case string:
		if at.depth == 0 {
			v = s.withoutExpressions(v)
		}
		s.text(v, at)
	}
}

func (s *search) items(items []any, at site) {
	flag := ""
	for i, item := range items {
		text, _ := item.(string)
		here := at.item(items, i)
		if flag != "" && !strings.HasPrefix(text, "-") {
			here = here.named(flag)
		}
		s.value(item, here)
		flag = ""
		if isFlag(text) {
			flag = text[2:]
		}
	}
}

func (s *search) fields(fields map[string]any, at site) {
	isSecret := fields["kind"] == "Secret" || at.patchesSecret
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		here := at.field(fields, key)
		below := here.named(key)
		switch label := labelOf(fields); {
		case at.says >= refers:
		case isSecret && (key == "data" || key == "stringData"):
			below.says = data
		case key == "value" && at.patchesSecret && patchesData(fields):
			below = here.named(label)
			below.says = data
		case key == "value" && label != "" && (at.says == nothing || meaningOf(label).secret()):
			below = here.named(label)
		case slices.Contains(holders, key):
			below = here
		case namesKey(fields, key), key == "keys" && (fields["secretRef"] != nil || at.name.is("springConfig")):
			below.says = refers
		case key == "patch":
			below.patchesSecret = targetsSecret(fields["target"])
		}
		if at.depth == 0 {
			s.define(fields[key], below)
		}
		s.value(fields[key], below)
	}
}

// judge notes a value that stands where a secret would, unless it only leads to one. It reports whether it has.
func (s *search) judge(value string, kind Kind, at site) bool {
	if s.reads(value, at) {
		return false
	}
	value = withFallback(value)
	switch {
	case isPlaceholder(value):
		return false
	case at.says == data:
		kind = KindData
	case kind != KindURL && isReference(value), at.says == ambiguous && isName(value), at.says == token && isCount(value):
		return false
	case kind == KindKey && at.depth > 0:
		kind = KindText
	}
	s.note(value, kind, at)
	return true
}

func (s *search) note(value string, kind Kind, at site) {
	s.found = append(s.found, Finding{Kind: kind, Value: value, at: at.at, name: at.name})
}
