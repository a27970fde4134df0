package main

import (
	"reflect"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

type (
	props  = extv1.JSONSchemaProps
	column = extv1.CustomResourceColumnDefinition
)

var columns = map[string][]column{
	v1alpha1.KindStack: {{Name: "Version", Type: "integer", JSONPath: ".status.stackVersion"}},
	v1alpha1.KindEnvironment: {
		{Name: "Stack", Type: "string", JSONPath: ".spec.stack"},
		{Name: "Version", Type: "integer", JSONPath: ".status.stackVersion"},
		{Name: "Revision", Type: "integer", JSONPath: ".status.revision"},
		{Name: "Health", Type: "string", JSONPath: ".status.health"},
		{Name: "Overrides", Type: "integer", JSONPath: ".status.overrideCount"},
		{Name: "Target", Type: "string", JSONPath: ".status.namespace", Priority: 1},
	},
	v1alpha1.KindCluster: {{Name: "Flux", Type: "string", JSONPath: ".status.fluxVersion"}},
}

var lastColumns = []column{
	{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
	{Name: "Ready", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].status`},
	{Name: "Status", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].message`},
}

func (src source) definition(document reflect.Type) extv1.CustomResourceDefinitionSpec {
	kind, root := document.Name(), src.root(document)
	spec := lossless(root.field("spec"), model.OutlineOf(kind).Fields["spec"])
	// Server-side apply merges a granular map key by key, and then confuses null with a map that has lost its keys.
	spec.XMapType = new("atomic")
	spec.Nullable = false

	status := exact(src.root(reflect.TypeFor[v1alpha1.ResourceStatus]()))
	// kstatus takes a resource without a status for ready.
	status.Default = &extv1.JSON{Raw: []byte(`{"observedGeneration": -1}`)}

	scope := extv1.NamespaceScoped
	if kind == v1alpha1.KindCluster {
		scope = extv1.ClusterScoped
	}
	singular := strings.ToLower(kind)
	return extv1.CustomResourceDefinitionSpec{
		Group: v1alpha1.Group,
		Scope: scope,
		Names: extv1.CustomResourceDefinitionNames{
			Kind: kind, ListKind: kind + "List", Singular: singular, Plural: singular + "s", Categories: []string{"stackbridge"},
		},
		Versions: []extv1.CustomResourceDefinitionVersion{{
			Name: v1alpha1.Version, Served: true, Storage: true,
			Subresources:             &extv1.CustomResourceSubresources{Status: &extv1.CustomResourceSubresourceStatus{}},
			AdditionalPrinterColumns: append(columns[kind], lastColumns...),
			Schema: &extv1.CustomResourceValidation{OpenAPIV3Schema: &props{
				Description: root.description, Type: "object", Required: []string{"spec"}, XPreserveUnknownFields: new(true),
				Properties: map[string]props{
					"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}, "spec": spec, "status": status,
				},
			}},
		}},
	}
}

// lossless makes a schema under which the API server drops nothing: no null, which
// has a meaning, and no unknown field, which the controller reports with a suggestion.
func lossless(p place, o model.Outline) props {
	s := props{Description: p.description, Nullable: true}
	// A structural schema has one type or none.
	if p.free() || len(o.Types) != 1 || o.Expression && o.Types[0] != "string" {
		s.XPreserveUnknownFields = new(true)
		return s
	}
	s.Type = o.Types[0]
	switch {
	case o.Fields != nil:
		s.Properties = map[string]props{}
		s.XPreserveUnknownFields = new(true)
		for name, field := range o.Fields {
			s.Properties[name] = lossless(p.field(name), field)
		}
	case s.Type == "object":
		s.AdditionalProperties = &extv1.JSONSchemaPropsOrBool{Schema: new(lossless(p.item(), *o.Item))}
	case s.Type == "array":
		s.Items = &extv1.JSONSchemaPropsOrArray{Schema: new(lossless(p.item(), *o.Item))}
	}
	return s
}

// exact makes the schema of what only the controller writes.
func exact(p place) props {
	s := props{Description: p.description}
	switch {
	case p.typ == reflect.TypeFor[metav1.Time]():
		s.Type = "string"
		s.Format = "date-time"
	case p.is(reflect.String):
		s.Type = "string"
	case p.is(reflect.Int), p.is(reflect.Int64):
		s.Type = "integer"
		s.Format = "int64"
	case p.is(reflect.Slice):
		s.Type = "array"
		s.Items = &extv1.JSONSchemaPropsOrArray{Schema: new(exact(p.item()))}
	default:
		s.Type = "object"
		s.Properties = map[string]props{}
		for f := range p.typ.Fields() {
			s.Properties[jsonName(f)] = exact(p.field(jsonName(f)))
		}
	}
	return s
}
