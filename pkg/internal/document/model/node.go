package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// node is one value of a document. Once Parse has returned, its nodes are
// shared and never change. A nil node is an absent one, and safe to read.
type node struct {
	// value is nil, a bool, a string, a json.Number, a list, a mapping, an *expr.Template or broken.
	value any
	// written is how a number or a null was spelled.
	written string
	// computed marks the result of an expression.
	computed bool
	place
}

type (
	list    []*node
	mapping map[string]*node
	// broken is the value of a node whose problem has been reported.
	broken struct{}
)

// place is where a node was written. Merging moves nodes, but not their places.
type place struct {
	origin       *origin
	line, column int
	parent       *node
	// key is the node's name in a mapping, or its position in a list.
	key    string
	inList bool
}

type origin struct{ file, document string }

// with returns a node of another value in the same place.
func (n *node) with(value any) *node {
	return &node{value: value, computed: n.computed, place: n.place}
}

// below returns a node under n that was not written, and so has n's line.
func (n *node) below(key string, value any) *node {
	at := place{origin: n.origin, line: n.line, column: n.column, parent: n, key: key}
	return &node{value: value, computed: n.computed, place: at}
}

// get follows keys. Null counts as absent, and all below a broken node is broken.
func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		if n.broken() {
			break
		}
		n = n.fields()[key]
		if n == nil || n.value == nil {
			return nil
		}
	}
	return n
}

// field is like get, but gives an absent field a place to be reported at.
func (n *node) field(key string) *node {
	if child := n.get(key); child != nil {
		return child
	}
	return n.below(key, nil)
}

func as[T any](n *node) (value T) {
	if n != nil {
		value, _ = n.value.(T)
	}
	return value
}

func (n *node) fields() mapping { return as[mapping](n) }
func (n *node) items() list     { return as[list](n) }
func (n *node) broken() bool    { return n != nil && n.value == broken{} }

// text gives a string, or the digits of a number.
func (n *node) text() string {
	if number := as[json.Number](n); number != "" {
		return number.String()
	}
	return as[string](n)
}

// keys gives, in order, the keys of a mapping that are not null.
func (n *node) keys() []string {
	keys := make([]string, 0, len(n.fields()))
	for key, field := range n.fields() {
		if field.value != nil {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// walk visits n and all below it, in order.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.items() {
		item.walk(visit)
	}
	for _, key := range n.keys() {
		n.fields()[key].walk(visit)
	}
}

// count gives how many of n and the nodes below it match.
func (n *node) count(match func(*node) bool) (total int) {
	if match(n) {
		total++
	}
	for _, item := range n.items() {
		total += item.count(match)
	}
	for _, field := range n.fields() {
		total += field.count(match)
	}
	return total
}

func (n *node) size() int { return n.count(func(*node) bool { return true }) }

// sound says that nothing in n is broken.
func (n *node) sound() bool { return n.count((*node).broken) == 0 }

// plain gives the JSON value of a tree without expressions. What is broken becomes null.
func (n *node) plain() any {
	if n == nil {
		return nil
	}
	switch v := n.value.(type) {
	case list:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = item.plain()
		}
		return items
	case mapping:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = field.plain()
		}
		return fields
	case broken:
		return nil
	}
	return n.value
}

func (n *node) json() []byte { return plain.Encode(n.plain()) }

// decode fills target from n, which already conforms to target's shape.
func (r *report) decode(n *node, target any) {
	if n == nil {
		return
	}
	if err := json.Unmarshal(n.json(), target); err != nil && n.sound() {
		r.refuse(n, err)
	}
}

var simpleKey = regexp.MustCompile(`^[\w$-]{1,80}$`)

// path gives a field path such as spec.namespace.labels["example.com/team"].
func (n *node) path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.inList:
		return n.parent.path() + "[" + n.key + "]"
	case simpleKey.MatchString(n.key):
		return strings.TrimPrefix(n.parent.path()+"."+n.key, ".")
	}
	return fmt.Sprintf("%s[%q]", n.parent.path(), clip(n.key))
}

// where names n's place in the text of another problem.
func (n *node) where() string {
	if n.origin.file == "" {
		return n.origin.document
	}
	return fmt.Sprintf("%s (%s:%d)", n.origin.document, n.origin.file, n.line)
}

// merge lays over on base, changing neither: mappings merge, and anything else
// replaces. A null stays, for only a shape knows whether it unsets or is a value.
func merge(base, over *node) *node {
	switch {
	case over == nil, base.broken() && over.fields() != nil:
		return base
	case base.fields() == nil, over.fields() == nil:
		return over
	}
	merged := maps.Clone(base.fields())
	for key, field := range over.fields() {
		merged[key] = merge(merged[key], field)
	}
	return over.with(merged)
}
