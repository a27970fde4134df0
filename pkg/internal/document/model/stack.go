package model

import (
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Stack is one version of an application's description.
type Stack struct {
	Document
	parameters map[string]parameter
}

// stack checks that a Stack is whole without an Environment: all that it names, it declares.
func (p *parser) stack(d Document) *Stack {
	s := &Stack{Document: d}
	if declared := d.spec().get("parameters"); declared != nil {
		p.schemaValues += declared.size()
		if p.schemaValues > maxSchemaValues {
			*declared = *p.refuse(declared, fault.New("the input's schemas have more than %d values", maxSchemaValues).
				Fix("shorten them, or apply fewer stacks at once"))
		}
		s.parameters = p.parameters(declared)
	}
	for n := range p.checkReferences(d.spec(), p.layout(d.spec(), nil)) {
		n.value = broken{}
	}
	return s
}

// Declares reports whether s has the named parameter.
func (s *Stack) Declares(name string) bool {
	_, ok := s.parameters[name]
	return ok
}

// Argument reads a value given for a parameter. A string stays one wherever the schema
// allows strings, so the tag 1.10 keeps its zero. Elsewhere it is read as JSON.
func (s *Stack) Argument(name string, value v1alpha1.Value) (v1alpha1.Value, error) {
	p, ok := s.parameters[name]
	if !ok {
		return nil, fault.New("stack %s has no parameter %q", s.Name, clip(name)).
			Fix("%s", choices(name, slices.Sorted(maps.Keys(s.parameters))))
	}
	if text, ok := plain.Decode(value).(string); ok && json.Valid([]byte(text)) && !takesStrings(p.schema) {
		value = v1alpha1.Value(text)
	}
	if !utf8.Valid(value) || hasLoneSurrogate(value) {
		return nil, fault.New("the value of parameter %s is not valid Unicode", name).Fix("encode binary data as base64")
	}
	if plain.Decode(value) == nil {
		return nil, fault.New("parameter %s cannot be null", name).Fix("unset drops a value")
	}
	return value, nil
}

// takesStrings is true unless the schema's types or its choices rule them out.
func takesStrings(s *jsonschema.Schema) bool {
	isString := func(value any) bool { _, ok := value.(string); return ok }
	options := slices.Concat(s.AnyOf, s.OneOf)
	return (s.Types == nil || slices.Contains(s.Types.ToStrings(), "string")) &&
		(s.Enum == nil || slices.ContainsFunc(s.Enum.Values, isString)) &&
		(len(options) == 0 || slices.ContainsFunc(options, takesStrings))
}
