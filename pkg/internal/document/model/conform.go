package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

var anything = &shape{kind: kindAny}

// conformer holds trees to their shapes. It edits maps and lists in place, so
// it is given only those that nothing shares yet.
//
// With a compiler it takes documents as written: it compiles expressions, and
// what will be merged may be partial and keeps its nulls. Without one it takes
// the final values, and drops the nulls that unset.
type conformer struct {
	*report
	compiler *expr.Compiler
	// evaluated and verbatim are inherited from the shapes above.
	evaluated, verbatim bool
}

// conform returns n, or what stands in for it.
func (c conformer) conform(n *node, s *shape) *node {
	if n == nil || n.broken() {
		return n
	}
	c.evaluated = c.compiler != nil && (c.evaluated || s.evaluated)
	c.verbatim = c.verbatim || s.verbatim
	switch {
	case s.refused != nil:
		return c.refuse(n, s.refused)
	case c.evaluated && expr.Contains(as[string](n)):
		return c.compile(n, s)
	case !s.kind.accepts(n.value):
		return c.refuse(n, mismatch(n, string(s.kind), s.kind))
	case s.check != nil:
		if err := s.check(n.text()); err != nil {
			return c.refuse(n, err)
		}
	}
	if s.checkWhole != nil {
		if err := s.checkWhole(n); err != nil {
			return c.refuse(n, err)
		}
	}
	for i, item := range n.items() {
		n.items()[i] = c.conform(item, s.child(""))
	}
	if n.fields() != nil {
		return c.conformFields(n, s)
	}
	return n
}

func (s *shape) child(key string) *shape {
	switch {
	case s.fields != nil:
		return s.fields[key]
	case s.item != nil:
		return s.item
	}
	return anything
}

func (c conformer) conformFields(n *node, s *shape) *node {
	fields := n.fields()
	if s.most > 0 && len(fields) > s.most {
		return c.refuse(n, fault.New("has %d entries, and the limit is %d", len(fields), s.most).Fix("split the stack"))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		field, child := fields[key], s.child(key)
		if s.checkKey != nil {
			if err := s.checkKey(key); err != nil {
				fields[key] = c.refuse(field, err)
				continue
			}
		}
		switch {
		case c.evaluated && expr.Contains(key):
			fields[key] = c.refuse(field, fault.New("a key cannot be an expression").Fix("let one expression give the whole map"))
		case child == nil:
			c.unknownField(fields, key, s)
		case field.value != nil:
			fields[key] = c.conform(field, child)
		case c.evaluated && child.kind == kindMap && field.written == "":
			// YAML reads this as null, so commenting out an override would remove all that it overrides.
			fields[key] = c.refuse(field, fault.New("is empty").Fix("remove the key, or write null to unset all that it inherits"))
		case c.compiler == nil && !c.verbatim:
			delete(fields, key)
		}
	}
	if !c.evaluated {
		c.requireFields(n, s)
	}
	return n
}

func (c conformer) requireFields(n *node, s *shape) {
	for _, key := range s.names() {
		if s.fields[key].required && n.get(key) == nil {
			n.fields()[key] = c.add(n.field(key), "is required")
		}
	}
}

// unknownField takes a misspelled field for the one that was meant, which is then not missed.
func (c conformer) unknownField(fields mapping, key string, s *shape) {
	if c.full() {
		fields[key] = c.add(fields[key], "")
		return
	}
	names := s.names()
	fields[key] = c.refuse(fields[key], fault.New("unknown field").Fix("%s", choices(key, names)))
	if meant := Nearest(key, names); meant != "" && fields[meant] == nil {
		fields[meant] = fields[key]
	}
}

func (c conformer) compile(n *node, s *shape) *node {
	switch {
	case s.static && s.kind == kindMap:
		return c.refuse(n, fault.New("cannot be one expression").Fix("write a map, with expressions as its values"))
	case s.static:
		return c.refuse(n, fault.New("cannot be an expression").Fix("write it out, and change it in the Environment"))
	}
	template, err := c.compiler.Compile(n.text())
	var unknown *expr.UnknownNameError
	switch {
	case errors.As(err, &unknown):
		return c.refuse(n, fault.New("%v", err).Fix("%s", choices(unknown.Name, unknown.Known)))
	case errors.Is(err, expr.ErrTooMany) && !c.once(err):
		return c.add(n.with(broken{}), "")
	case err != nil:
		return c.refuse(n, err)
	}
	return n.with(template)
}

func (k kind) accepts(value any) bool {
	switch v := value.(type) {
	case string:
		return k == kindAny || k == kindString || k == kindQuantity || k == kindMinutes || k == kindDuration
	case json.Number:
		_, err := v.Int64()
		return k == kindAny || k == kindNumber || k == kindQuantity || k == kindMinutes || k == kindInteger && err == nil
	case bool:
		return k == kindAny || k == kindBool
	case list:
		return k == kindAny || k == kindList
	case mapping:
		return k == kindAny || k == kindMap
	}
	return k == kindAny
}

// mismatch says that n is not what was expected, with a remedy where that is clear from the wanted kind.
func mismatch(n *node, expected string, want kind) error {
	got := func(what string) fault.Error { return fault.New("expected %s, got %s", expected, what) }
	var what, written string
	switch v := n.value.(type) {
	case nil:
		return got("null")
	case list:
		return got("a list")
	case mapping:
		return got("a map")
	case string:
		// The text is not shown: it may be a credential in the wrong place.
		if _, err := strconv.ParseFloat(v, 64); want == kindNumber && err == nil {
			return got("a string").Fix("remove the quotes")
		}
		if _, err := strconv.Atoi(v); want == kindInteger && err == nil || want == kindBool && (v == "true" || v == "false") {
			return got("a string").Fix("remove the quotes")
		}
		return got("a string")
	case json.Number:
		written = cmp.Or(n.written, v.String())
		what = "the number " + clip(written)
	default:
		written = fmt.Sprint(v)
		what = written
	}
	switch {
	case want != kindString:
		return got(what)
	case n.computed:
		return got(what).Fix("convert it with string()")
	}
	return got(what).Fix("write %q, with the quotes", clip(written))
}
