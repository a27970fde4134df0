package model

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Type is a type of component. It is the name of the component's field that holds the settings.
type Type string

// The types of component.
const (
	TypeHelm         Type = "helm"
	TypeKustomize    Type = "kustomize"
	TypeManifests    Type = "manifests"
	TypeSpringConfig Type = "springConfig"
	TypeSecret       Type = "secret"
	TypeAWS          Type = "aws"
	TypeCheck        Type = "check"
)

// componentType says how the components of one type are checked and resolved. Their body is the field that has the type's name.
type componentType struct {
	name Type
	// shape checks the body, both as it is written and once it is evaluated. The CRDs and the JSON Schemas follow from it.
	shape func() *shape
	// resolve fills in c from an evaluated body, and reports what the shape cannot see.
	resolve func(x *resolver, c *Component, body *node)
	// outputs, if set, gives those that every such component has. at is nil where only the keys matter.
	outputs func(at *site, component string, body *node) *node

	// sourced says that body.source names one of the Stack's sources.
	sourced bool
	// served says that Flux pulls the component's objects from stackbridge.
	served bool
	// provider says that it has no workloads, but makes what its outputs name. Whatever reads those waits for it.
	provider bool
}

// componentTypes is the one list of them. Messages name them in this order.
var componentTypes = []componentType{
	{name: TypeHelm, shape: helmShape, resolve: (*resolver).helm, sourced: true},
	{name: TypeKustomize, shape: kustomizeShape, resolve: (*resolver).kustomize, sourced: true},
	{name: TypeManifests, shape: manifestsShape, resolve: (*resolver).manifests, served: true},
	{name: TypeSpringConfig, shape: springConfigShape, resolve: (*resolver).springConfig, served: true},
	{name: TypeSecret, shape: secretShape, resolve: (*resolver).secret, outputs: secretOutputs, provider: true},
	{name: TypeAWS, shape: awsShape, resolve: (*resolver).aws, outputs: awsOutputs, provider: true},
	{name: TypeCheck, shape: checkShape, resolve: (*resolver).checkComponent},
}

// Types lists the names of all types.
func Types() (names []string) {
	for _, t := range componentTypes {
		names = append(names, string(t.name))
	}
	return names
}

// Served reports whether Flux pulls c's objects from stackbridge.
func (c Component) Served() bool {
	return slices.ContainsFunc(componentTypes, func(t componentType) bool { return t.name == c.Type && t.served })
}

func (t componentType) body(component *node) *node { return component.get(string(t.name)) }

// typesOf lists the types for which a component has a body. A valid one has exactly one.
func typesOf(component *node) []componentType {
	return slices.DeleteFunc(slices.Clone(componentTypes), func(t componentType) bool { return t.body(component) == nil })
}

// builtinOutputs are those that a component has by its type.
func builtinOutputs(at *site, name string, component *node) (unreadable *node) {
	for _, t := range typesOf(component) {
		switch body := t.body(component); {
		case t.outputs == nil:
		case body.fields() != nil:
			return t.outputs(at, name, body)
		case body.broken():
			unreadable = body
		}
	}
	return unreadable
}

func outputsOf(at *site, name string, component *node) *node {
	return merge(builtinOutputs(at, name, component), component.get("outputs"))
}

func (r *report) checkOutputs(name string, component *node) {
	if component.get("outputs") == nil {
		return
	}
	for _, key := range builtinOutputs(nil, name, component).keys() {
		if own := component.get("outputs", key); own != nil {
			r.refuse(own, fault.New("a component of this type has this output by itself").Fix("choose another name"))
		}
	}
}
