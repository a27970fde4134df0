package main

import (
	"maps"
	"reflect"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// dialect is the newest that editors agree on.
const dialect = "http://json-schema.org/draft-07/schema#"

// schema is a JSON Schema.
type schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Comment     string `json:"$comment,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Description string `json:"description,omitempty"`

	Type    []string `json:"type,omitempty"`
	Enum    []any    `json:"enum,omitempty"`
	Pattern string   `json:"pattern,omitempty"`

	Required   []string           `json:"required,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	// AdditionalProperties is a schema, or false.
	AdditionalProperties any     `json:"additionalProperties,omitempty"`
	Items                *schema `json:"items,omitempty"`

	AnyOf []*schema `json:"anyOf,omitempty"`
	AllOf []*schema `json:"allOf,omitempty"`
	If    *schema   `json:"if,omitempty"`
	Then  *schema   `json:"then,omitempty"`
}

const expression = `\$\{\{`

func (src source) editorSchema(document reflect.Type) *schema {
	s := strict(src.root(document), model.OutlineOf(document.Name()))
	s.Dialect = dialect
	s.Comment = notice
	s.Type = []string{"object"}
	s.Properties["apiVersion"] = &schema{Enum: []any{v1alpha1.APIVersion}}
	s.Properties["kind"] = &schema{Enum: []any{document.Name()}}
	s.Required = append(s.Required, "kind")
	// Kubernetes adds fields of its own to both.
	s.Properties["metadata"].AdditionalProperties = nil
	s.Properties["status"] = &schema{}
	return s
}

// anyDocument picks a schema by kind, for files that hold several.
func anyDocument() *schema {
	s := &schema{Dialect: dialect, Comment: notice, Required: []string{"kind"}, Properties: map[string]*schema{"kind": {}}}
	for _, document := range documents {
		s.Properties["kind"].Enum = append(s.Properties["kind"].Enum, document.Name())
		s.AllOf = append(s.AllOf, &schema{
			If:   &schema{Required: []string{"kind"}, Properties: map[string]*schema{"kind": {Enum: []any{document.Name()}}}},
			Then: &schema{Ref: schemaFile(document)},
		})
	}
	return s
}

// strict makes a schema that refuses unknown fields.
func strict(p place, o model.Outline) *schema {
	s := &schema{Description: p.description, Type: slices.Clone(o.Types)}
	if len(s.Type) == 0 {
		return s
	}
	switch {
	case o.Fields != nil:
		s.Properties = map[string]*schema{}
		s.AdditionalProperties = false
		for _, name := range slices.Sorted(maps.Keys(o.Fields)) {
			s.Properties[name] = strict(p.field(name), o.Fields[name])
			if o.Fields[name].Required {
				s.Required = append(s.Required, name)
			}
		}
	case s.Type[0] == "object":
		s.AdditionalProperties = strict(p.item(), *o.Item)
	case s.Type[0] == "array":
		s.Items = strict(p.item(), *o.Item)
	}

	switch choices := p.choices(); {
	case s.Type[0] != "string" && o.Expression:
		// A pattern says nothing of other types.
		s.Type = append(s.Type, "string")
		s.Pattern = expression
	case len(choices) > 0:
		for _, choice := range choices {
			s.Enum = append(s.Enum, choice)
		}
		s.Enum = append(s.Enum, nil)
		if o.Expression {
			s.AnyOf = []*schema{{Enum: s.Enum}, {Type: []string{"string"}, Pattern: expression}}
			s.Enum = nil
		}
	}
	if !o.Required {
		s.Type = append(s.Type, "null")
	}
	return s
}
