package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Parse reads files, and checks all that each document allows on its own.
// tenant owns the documents that name none; "" is the default tenant.
//
// The Bundle is never nil. It lists the documents that have no problem, and its
// Resolve finds the problems that Parse could not see, in the others too.
func Parse(tenant string, files ...File) (*Bundle, Problems) {
	p := newParser(cmp.Or(tenant, v1alpha1.DefaultTenant))
	if err := CheckName(p.tenant); err != nil {
		return p.bundle, Problems{general("", fmt.Errorf("tenant: %w", err))}
	}
	size := 0
	for _, file := range files {
		size += len(file.Data)
		if size > MaxInputBytes {
			return p.bundle, Problems{general(file.Name, fault.New("the input is larger than %d MiB", MaxInputBytes>>20).
				Fix("apply fewer files at once"))}
		}
	}
	p.files(files)
	if p.faults == 0 && len(p.documents) == 0 {
		return p.bundle, Problems{general("", fault.New("the input holds no document").Fix("give a Stack, an Environment or a Cluster"))}
	}
	p.bundle.reported = p.seen
	return p.bundle, p.list()
}

type parser struct {
	report
	trees        treeBuilder
	compiler     expr.Compiler
	tenant       string
	bundle       *Bundle
	documents    map[documentKey]*node
	schemaValues int
	// written also counts the values of which no tree is built, for an anchor keeps them in memory.
	written int
	// foreign, if set, takes each document in place of the bundle.
	foreign func(*yaml.Node, place)
}

func newParser(tenant string) *parser {
	p := &parser{tenant: tenant, bundle: &Bundle{}, documents: map[documentKey]*node{}}
	p.trees.report = &p.report
	return p
}

func (p *parser) files(files []File) {
	for _, file := range files {
		if !p.trees.exhausted {
			p.file(file)
		}
	}
}

func (p *parser) file(file File) {
	err := read(file.Data, func(y *yaml.Node) bool {
		p.written += countValues(y)
		if p.written > maxValues {
			p.unreadable(file.Name, y.Line, errTooMany)
			p.trees.exhausted = true
			return false
		}
		if strings.HasSuffix(peek(y, "kind").Value, "List") {
			p.items(file.Name, y)
		} else {
			p.document(file.Name, y)
		}
		return !p.trees.exhausted
	})
	if err != nil {
		p.unreadable(file.Name, err.line, err.cause)
	}
}

func (p *parser) unreadable(file string, line int, err error) {
	p.refuse(&node{place: place{origin: &origin{file: file}, line: line}}, err)
	p.bundle.incomplete = true
}

// peek reads a field before there is a tree, so that even the first problem names its document.
func peek(y *yaml.Node, key string) *yaml.Node {
	for i := 0; y.Kind == yaml.MappingNode && i+1 < len(y.Content); i += 2 {
		if y.Content[i].Value == key {
			return y.Content[i+1]
		}
	}
	return &yaml.Node{}
}

func (p *parser) document(file string, y *yaml.Node) {
	kind, name := peek(y, "kind").Value, peek(peek(y, "metadata"), "name").Value
	from := &origin{file: file}
	if simpleKey.MatchString(kind) && simpleKey.MatchString(name) {
		from.document = kind + "/" + name
	}
	at, faults := place{origin: from, line: y.Line, column: y.Column}, p.faults
	if p.foreign != nil {
		p.foreign(y, at)
		return
	}
	root := p.trees.build(y, at, 0)
	if root.value == nil {
		return
	}
	if d, ok := p.check(root); ok {
		p.keep(d, faults)
	} else {
		p.bundle.incomplete = true
	}
}

// items reads a List. Its other fields say nothing about its documents.
func (p *parser) items(file string, y *yaml.Node) {
	items := peek(y, "items")
	for i := 0; i < len(y.Content); i += 2 {
		if key := y.Content[i]; key.Value == "items" && y.Content[i+1] != items {
			p.unreadable(file, key.Line, fault.New("duplicate key items").Fix("join the two lists"))
		}
	}
	if items.Kind != yaml.SequenceNode {
		p.unreadable(file, y.Line, errors.New("a List needs items, a list of documents"))
		return
	}
	for _, item := range items.Content {
		p.document(file, item)
	}
}

// check holds root to its kind's shape, and says whether it is a document with a name of its own.
func (p *parser) check(root *node) (Document, bool) {
	kind := root.get("kind").text()
	s := documentShapes[kind]
	switch kinds := slices.Sorted(maps.Keys(documentShapes)); {
	case p.trees.exhausted:
		return Document{}, false
	case root.fields() == nil:
		p.refuse(root, mismatch(root, "a document with apiVersion, kind, metadata and spec", kindMap))
		return Document{}, false
	case kind == "":
		p.refuse(root.field("kind"), fault.New("is required").Fix("%s", choices("", kinds)))
		return Document{}, false
	case s == nil:
		p.refuse(root.field("kind"), fault.New("unknown kind %q", clip(kind)).Fix("%s", choices(kind, kinds)))
		return Document{}, false
	}

	version := root.get("metadata", "resourceVersion")
	p.tidy(root, kind)
	d := Document{Kind: kind, root: root, version: version, json: root.json()}
	if len(d.json) > maxStoredBytes {
		p.refuse(root, fault.New("the document is larger than %d MiB as JSON", maxStoredBytes>>20).Fix("use templates, or split the stack"))
		return d, false
	}
	p.checkUnmasked(d)
	conformer{report: &p.report, compiler: &p.compiler}.conform(root, s)
	d.Name = root.get("metadata", "name").text()
	d.Tenant = root.get("metadata", "namespace").text()
	return d, true
}

// tidy names the tenant, and drops what Kubernetes adds to an object, so that one read back from a cluster is the same document.
func (p *parser) tidy(root *node, kind string) {
	delete(root.fields(), "status")
	metadata := root.get("metadata")
	fields := metadata.fields()
	if fields == nil {
		return
	}
	for _, key := range []string{
		"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers",
		"generation", "managedFields", "ownerReferences", "resourceVersion", "selfLink", "uid",
	} {
		delete(fields, key)
	}
	delete(metadata.get("annotations").fields(), "kubectl.kubernetes.io/last-applied-configuration")
	for _, key := range []string{"annotations", "labels", "namespace"} {
		if n := metadata.get(key); n == nil || n.value == "" || n.fields() != nil && len(n.fields()) == 0 {
			delete(fields, key)
		}
	}
	if kind != v1alpha1.KindCluster && fields["namespace"] == nil {
		fields["namespace"] = metadata.below("namespace", p.tenant)
	}
}

// keep finishes d as its kind, and adds it to the bundle. faults is the count from before d was read.
func (p *parser) keep(d Document, faults int) {
	b, name := p.bundle, d.root.get("metadata", "name")
	first := p.documents[d.key()]
	switch {
	case !d.root.get("metadata", "namespace").sound(), name.broken():
		b.incomplete = true
	case first != nil:
		p.refuse(name, fault.New("is given twice, first as %s", first.where()).Fix("keep one of them"))
	default:
		p.documents[d.key()] = name
	}
	switch d.Kind {
	case v1alpha1.KindStack:
		s := p.stack(d)
		s.flawed = p.faults > faults
		put(s, &b.Stacks, &b.flawedStacks)
	case v1alpha1.KindEnvironment:
		e := p.environment(d)
		e.flawed = p.faults > faults
		if first == nil {
			put(e, &b.Environments, &b.flawedEnvironments)
		}
	case v1alpha1.KindCluster:
		c := newCluster(d)
		c.flawed = p.faults > faults
		put(c, &b.Clusters, &b.flawedClusters)
	}
}

func (d *Document) hasProblems() bool { return d.flawed }

func put[T interface{ hasProblems() bool }](document T, sound, flawed *[]T) {
	if document.hasProblems() {
		sound = flawed
	}
	*sound = append(*sound, document)
}
