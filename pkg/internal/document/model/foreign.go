package model

import (
	"go.yaml.in/yaml/v3"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Foreign is a Kubernetes object of another project. It has no tenant.
type Foreign[Spec any] struct {
	Document
	Namespace string
	Spec      Spec
}

// ParseForeign reads files as [Parse] does, but for objects of one foreign kind,
// whose spec must have the JSON form of Spec. skipped names the objects of other APIs.
func ParseForeign[Spec any](apiVersion, kind string, files ...File) (objects []Foreign[Spec], skipped, problems Problems) {
	s := newDocumentShape(shapeOf[Spec]()).optional("spec").checks(checks{
		"apiVersion": oneOf(apiVersion), "kind": oneOf(kind), "metadata.name": checkObjectName, "metadata.namespace": checkLabel,
	}).require("kind")

	p := newParser("")
	p.foreign = func(y *yaml.Node, at place) {
		// One that has either right may be misspelt, and is refused.
		if other := peek(y, "kind").Value; other != "" && other != kind && peek(y, "apiVersion").Value != apiVersion {
			skipped = append(skipped, (&node{place: at}).problem(fault.New("is no %s, and is left out", kind)))
			return
		}
		root := p.trees.build(y, at, 0)
		if root.value == nil || p.trees.exhausted {
			return
		}
		p.tidy(root, kind)
		metadata := root.get("metadata")
		if metadata.get("namespace").text() == "" {
			delete(metadata.fields(), "namespace")
		}
		root = conformer{report: &p.report}.conform(root, s)
		object := Foreign[Spec]{
			Document:  Document{Kind: kind, Name: metadata.get("name").text(), root: root},
			Namespace: metadata.get("namespace").text(),
		}
		p.decode(root.get("spec"), &object.Spec)
		objects = append(objects, object)
	}
	p.files(files)
	return objects, skipped, p.list()
}

// Object is a Kubernetes object of any API. Its JSON is as it was written.
type Object struct {
	Document
	APIVersion, Namespace string
}

// ParseObjects reads files as [Parse] does, but holds their objects to no shape.
// Of those that whole declines it reads only the names, so no problem quotes their content.
func ParseObjects(whole func(apiVersion, kind string) bool, files ...File) (objects []Object, problems Problems) {
	p := newParser("")
	p.foreign = func(y *yaml.Node, at place) {
		metadata := peek(y, "metadata")
		object := Object{
			Document:   Document{Kind: peek(y, "kind").Value, Name: peek(metadata, "name").Value, root: &node{place: at}},
			APIVersion: peek(y, "apiVersion").Value, Namespace: peek(metadata, "namespace").Value,
		}
		if whole(object.APIVersion, object.Kind) {
			object.root = p.trees.build(y, at, 0)
			object.json = object.root.json()
			// Either may be an alias.
			object.Name = object.root.get("metadata", "name").text()
			object.Namespace = object.root.get("metadata", "namespace").text()
		}
		objects = append(objects, object)
	}
	p.files(files)
	return objects, p.list()
}
