package importer

import (
	"cmp"
	"fmt"
	"slices"
)

// reference is a field that names a Secret or a ConfigMap beside its object.
type reference struct {
	by    *Object
	field string
	to    key
	// entry is the map in the component that has the name.
	entry fields
}

// refer records the reference, or the list of them, that spec has at path.
func (c *component) refer(o *Object, spec fields, path string) {
	parent, last := spec.at(path)
	add := func(field string, value any) {
		if entry, ok := value.(fields); ok {
			kind, _ := entry["kind"].(string)
			name, _ := entry["name"].(string)
			c.refs = append(c.refs, reference{o, field, key{cmp.Or(kind, kindSecret), o.Namespace, name}, entry})
		}
	}
	add("spec."+path, parent[last])
	items, _ := parent[last].([]any)
	for i, item := range items {
		add(fmt.Sprintf("spec.%s[%d]", path, i), item)
	}
}

// bringReferences adds a component for each Secret and ConfigMap that Flux will no longer find beside its objects.
func (s *stage) bringReferences() {
	// What is in the namespace already keeps its name.
	for _, c := range s.components {
		for _, ref := range c.refs {
			if ref.to.Namespace == s.namespace {
				s.reserved[ref.to] = ref.to
				s.warn(ref.by, ref.field, "the %s is read where it is, so its file must stay in Git", ref.to)
			}
		}
	}
	copies := map[key]*component{}
	for _, c := range slices.Clone(s.components) {
		for _, ref := range c.refs {
			if ref.to.Namespace == s.namespace {
				continue
			}
			if copies[ref.to] == nil {
				copies[ref.to] = s.bring(ref)
			}
			brought := copies[ref.to]
			if brought == nil {
				continue
			}
			// A source waits for its Secrets unasked.
			ref.entry["name"] = brought.makes
			if ref.by == c.from {
				c.after = append(c.after, brought)
			}
		}
	}
}

// bring adds the component that copies what ref names, if there can be one.
func (s *stage) bring(ref reference) *component {
	o, optional := s.catalog.byKey[ref.to], ref.entry["optional"] != nil
	c := &component{from: cmp.Or(o, &Object{key: ref.to})}
	switch {
	case o == nil && optional && s.catalog.Complete:
		s.warn(ref.by, ref.field, "the optional %s does not exist, and will be looked for in %s", ref.to, s.namespace)
		return nil
	case ref.to.Kind == kindSecret:
		c.typ = typeSecret
		c.body = fields{"copyFrom": fields{"namespace": ref.to.Namespace, "name": ref.to.Name}}
	case o == nil:
		s.drop(ref.by, ref.field, "the %s could not be read, and will be looked for in %s; "+
			"add it to the input, or write it as a manifests component", ref.to, s.namespace)
		return nil
	default:
		c.typ = typeManifests
		c.body = fields{"apiVersion": "v1", "kind": kindConfigMap}.set("data", o.Data).set("binaryData", o.BinaryData)
	}
	c.makes = s.reserve(ref)
	if blocked := s.checkCopy(c); blocked != nil {
		s.drop(ref.by, ref.field, "make the %s in %s yourself, because of %s", ref.to.Kind, s.namespace, blocked)
		return nil
	}
	switch {
	case c.typ == typeManifests:
		s.warn(o, "", "is written into the documents, so a later change of it is not followed")
	case o == nil && optional:
		s.warn(c.from, "",
			"is optional, but its copy fails without it; remove that component if it does not exist, and otherwise keep its file in Git")
	default:
		s.warn(c.from, "", "is copied from there, so its file must stay in Git")
	}
	s.components = append(s.components, c)
	return c
}

func (s *stage) checkCopy(c *component) *obstacle {
	if c.typ == typeManifests {
		if blocked := s.readable(c.from); blocked != nil {
			return blocked
		}
	}
	return s.tryComponent(c)
}

// reserve finds a name under which a copy overwrites nothing that is known.
func (s *stage) reserve(ref reference) string {
	here := key{ref.to.Kind, s.namespace, ref.to.Name}
	for {
		from, taken := s.reserved[here]
		if existing := s.catalog.byKey[here]; from == ref.to || !taken && existing == nil {
			break
		}
		here.Name = ref.to.Namespace + "-" + here.Name
	}
	s.reserved[here] = ref.to
	if here.Name != ref.to.Name {
		s.warn(ref.by, ref.field, "the namespace %s has another %s of this name, so the copy is called %s",
			s.namespace, here.Kind, here.Name)
	}
	return here.Name
}
