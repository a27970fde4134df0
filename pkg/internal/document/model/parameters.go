package model

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	schemakind "github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// parameter is one input of a Stack.
type parameter struct {
	// schema is nil if it has a problem.
	schema *jsonschema.Schema
	// size counts the values of the schema, and patterns prices its regular expressions.
	size, patterns int
	// fallback is nil for a required parameter.
	fallback *node
}

// The keywords of JSON Schema, by what they hold. References are left out:
// they reach for files, and can make checking take exponential time.
var (
	valueKeywords = strings.Fields(`const default dependentRequired deprecated description enum examples exclusiveMaximum
		exclusiveMinimum format maxContains maxItems maxLength maxProperties maximum minContains minItems minLength
		minProperties minimum multipleOf pattern required title type uniqueItems`)
	schemaKeywords = strings.Fields(`additionalProperties contains else if items not propertyNames then`)
	groupKeywords  = strings.Fields(`allOf anyOf oneOf patternProperties prefixItems properties`)

	checkType = oneOf("array", "boolean", "integer", "null", "number", "object", "string")
)

func (r *report) parameters(declared *node) map[string]parameter {
	for name, n := range declared.fields() {
		if n.value == nil {
			declared.fields()[name] = r.add(n, "needs a schema, such as {type: string}")
		}
	}
	parameters := map[string]parameter{}
	for _, name := range declared.keys() {
		n := declared.get(name)
		p := r.parameter(n)
		if p.schema != nil && p.fallback != nil && !r.validate(p.fallback, p) {
			p.schema = nil
		}
		parameters[name] = p
	}
	return parameters
}

func (r *report) parameter(n *node) parameter {
	p, faults := parameter{size: n.size(), fallback: n.fields()["default"]}, r.faults
	r.checkKeywords(n)
	if r.faults > faults || !n.sound() {
		return p
	}
	n.walk(func(n *node) {
		if n.key == "pattern" {
			p.patterns += expr.PatternCost(n.text())
		} else if n.parent.key == "patternProperties" {
			p.patterns += expr.PatternCost(n.key)
		}
	})
	if p.patterns > maxPatternCost {
		r.refuse(n, fault.New("its patterns cost more than %d units", maxPatternCost).Fix("shorten them, and repeat less with {}"))
		return p
	}
	const location = "urn:stackbridge:parameter"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	compiler.AssertFormat()
	_ = compiler.AddResource(location, n.plain()) // Only a second resource can conflict.
	schema, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	r.explain(n, err)
	p.schema = schema
	return p
}

// checkKeywords refuses what JSON Schema would ignore, such as a misspelled default.
func (r *report) checkKeywords(schema *node) {
	for _, key := range schema.keys() {
		switch n := schema.get(key); {
		case key == "type" && n.text() != "":
			r.check(n, checkType)
		case key == "required" && n.items() == nil:
			r.refuse(n, fault.New("takes a list of properties").Fix("a parameter itself is required unless it has a default"))
		case key == promoteKeyword:
			r.checkPromote(n)
		case slices.Contains(valueKeywords, key), strings.HasPrefix(key, "x-"):
		case slices.Contains(schemaKeywords, key):
			r.checkKeywords(n)
		case slices.Contains(groupKeywords, key):
			for _, item := range n.items() {
				r.checkKeywords(item)
			}
			for _, name := range n.keys() {
				r.checkKeywords(n.get(name))
			}
		case strings.HasPrefix(key, "$"):
			r.refuse(n, fault.New("is not supported").Fix("write the schema out, or share it with a YAML anchor"))
		default:
			r.refuse(n, fault.New("unknown keyword").Fix("%s", choices(key, slices.Concat(valueKeywords, schemaKeywords, groupKeywords))))
		}
	}
}

func (r *report) validate(n *node, p parameter) bool {
	if !n.sound() {
		return false
	}
	if n.size()*p.size+len(n.json())/8*p.patterns > maxSchemaWork {
		r.refuse(n, fault.New("costs more than %d units to check", maxSchemaWork).
			Fix("make the value, or its schema and patterns, smaller"))
		return false
	}
	err := p.schema.Validate(n.plain())
	r.explain(n, err)
	return err == nil
}

// explain reports each cause of err at the part of n that it speaks of.
func (r *report) explain(n *node, err error) {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		if err != nil {
			r.refuse(n, err)
		}
		return
	}
	at := n
	for _, key := range invalid.InstanceLocation {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(at.items()) {
			at = at.items()[i]
		} else {
			at = at.field(key)
		}
	}
	switch cause := invalid.ErrorKind.(type) {
	case *schemakind.Schema, *schemakind.Group, *schemakind.AllOf, *schemakind.Reference:
		// The library meets an object's properties in no fixed order.
		slices.SortStableFunc(invalid.Causes, func(a, b *jsonschema.ValidationError) int {
			return slices.Compare(a.InstanceLocation, b.InstanceLocation)
		})
		for _, inner := range invalid.Causes {
			r.explain(n, inner)
		}
	case *schemakind.Type:
		want := kindAny
		if slices.Contains(cause.Want, "string") {
			want = kindString
		} else if slices.Contains(cause.Want, "integer") {
			want = kindInteger
		}
		r.refuse(at, mismatch(at, "type "+strings.Join(cause.Want, " or "), want))
	case *schemakind.Pattern:
		r.add(at, "%q does not match the pattern %s", clip(cause.Got), clip(cause.Want))
	case *schemakind.AdditionalProperties:
		for _, key := range slices.Sorted(slices.Values(cause.Properties)) {
			r.add(at.field(key), "is not a property that the parameter's schema allows")
		}
	default:
		r.add(at, "%s", cause.LocalizedString(message.NewPrinter(language.English)))
	}
}

// arguments gives each parameter of s its value in e, or one that fails silently where a problem has been reported.
func (r *report) arguments(s *Stack, e *Environment) any {
	declared, given := s.spec().get("parameters"), e.spec().get("parameters")
	if declared.broken() || given.broken() {
		return unreadable
	}
	names := slices.Sorted(maps.Keys(s.parameters))
	misspelled := map[string]bool{}
	for _, name := range given.keys() {
		if _, ok := s.parameters[name]; !ok && !r.full() {
			r.unknown(given.get(name), "parameter", name, declared)
			misspelled[Nearest(name, names)] = true
		}
	}
	values := make(map[string]any, len(names))
	for _, name := range names {
		values[name] = unreadable
		switch p, n := s.parameters[name], given.get(name); {
		case p.schema == nil:
		case n != nil:
			if r.validate(n, p) {
				values[name] = n.plain()
			}
		case p.fallback != nil:
			values[name] = p.fallback.plain()
		case !misspelled[name]:
			r.add(e.spec().field("parameters").field(name), "is required, since the stack %s gives it no default", s.Name)
		}
	}
	return values
}
