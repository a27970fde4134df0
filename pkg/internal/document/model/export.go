package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// BoundTo gives e's document so that it names a version of its Stack, with the digest of s, which is that version.
// A number alone could stand for other content on another installation.
func (e *Environment) BoundTo(s *Stack, version int) []byte {
	document := plain.With(plain.Decode(e.json), []string{"spec", "stackVersion"}, version)
	path := []string{"metadata", "annotations", v1alpha1.AnnotationStackDigest}
	return plain.Encode(plain.With(document, path, fmt.Sprintf("%d@%s", version, s.Digest())))
}

// StackDigest gives the digest that e's version of its Stack must have, if e is bound to one.
func (e *Environment) StackDigest() (digest string, bound bool) {
	annotation := e.root.get("metadata", "annotations", v1alpha1.AnnotationStackDigest).text()
	return strings.CutPrefix(annotation, strconv.Itoa(e.StackVersion)+"@")
}

// guards are the fields that hold as soon as they are stored, whichever revision runs.
var guards = []string{"approval", "lend", "overrides", "protected", "ttl", "updates", "volumes", "windows"}

// WithGuardsOf gives e, which runs the given version of its Stack, with the guards of the stored document.
// Otherwise the copy of a revision could lose its protection, or get back a ttl that was removed.
func (e *Environment) WithGuardsOf(stored *Environment, version int) (*Environment, Problems) {
	document, present := plain.Decode(e.json), plain.Decode(stored.json)
	spec := plain.Field(document, "spec").(map[string]any)
	for _, field := range guards {
		spec[field] = plain.Field(present, "spec", field)
		if spec[field] == nil {
			delete(spec, field)
		}
	}
	if stored.Protected {
		spec["stackVersion"] = version
	}
	return e.rewritten(document)
}

// rewritten parses a changed copy of e's document.
func (e *Environment) rewritten(document any) (*Environment, Problems) {
	bundle, problems := Parse(e.Tenant, File{Data: plain.Encode(document)})
	if len(problems) > 0 {
		return nil, problems
	}
	return bundle.Environments[0], nil
}

// Differing names the fields in which e and other differ. It gives no values, which may be secret.
func (e *Environment) Differing(other *Environment) []string {
	own, others := e.writtenFields(), other.writtenFields()
	fields := slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(others))
	return sortedSet(slices.DeleteFunc(fields, func(field string) bool { return own[field] == others[field] }))
}

// writtenFields gives each value that has no further ones inside, as JSON, by its path.
func (e *Environment) writtenFields() map[string]string {
	fields := map[string]string{}
	e.root.walk(func(n *node) {
		if len(n.fields())+len(n.items()) == 0 {
			fields[n.path()] = string(n.json())
		}
	})
	return fields
}

// PinsWrittenOut gives the overrides with which r's components read their pins, and follow nothing.
// No document can hold a config server's answer.
func (r *Resolved) PinsWrittenOut(pins []v1alpha1.Pin) Overrides {
	overrides, _ := Alignment{Cargo: v1alpha1.Cargo{Components: r.Pinned(pins).Versions()}, Is: r.Versions()}.Overrides()
	return overrides
}
