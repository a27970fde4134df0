package importer

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// static is a name that must not turn into an expression.
type static string

// fields gives c as a document has it.
func (c *component) fields() fields {
	body := maps.Clone(c.body)
	switch {
	case c.typ == typeHelm && c.makes != render.Shorten(c.name):
		body["releaseName"] = c.makes
	case c.typ == typeSecret && c.makes != c.name:
		body["name"] = c.makes
	case c.typ == typeManifests:
		if c.makes != c.name {
			body["metadata"] = fields{"name": c.makes}
		}
		body = fields{"objects": fields{c.name: body}}
	}
	body = escape(body)
	if c.source != nil {
		body["source"] = static(c.source.name)
	}
	var after []static
	for _, other := range c.after {
		after = append(after, static(other.name))
	}
	slices.Sort(after)
	f := fields{c.typ: body}.set("dependsOn", slices.Compact(after))
	if c.timeout > 0 {
		f["timeout"] = short(c.timeout)
	}
	if c.retain {
		f["deletionPolicy"] = v1alpha1.DeletionPolicyRetain
	}
	return f
}

// part is one of the maps that a Stack has and an Environment merges over, by the names of its entries.
type part map[string][]variant

func (p part) add(name string, s *stage, f fields) {
	if !slices.ContainsFunc(p[name], func(v variant) bool { return v.stage == s }) {
		p[name] = append(p[name], variant{s, f})
	}
}

// of gives what is left for s.
func (p part) of(s *stage) fields {
	own := fields{}
	for name, variants := range p {
		for _, v := range variants {
			if v.stage == s {
				own.set(name, v.fields)
			}
		}
	}
	return own
}

// documents gives the Stack, and an Environment for each stage.
func (im *importer) documents(stages []*stage) []json.RawMessage {
	components, sources := part{}, part{}
	var namespaces []variant
	for _, s := range stages {
		namespaces = append(namespaces, variant{s, escape(s.metadata)})
		for _, c := range s.components {
			components.add(c.name, s, c.fields())
			if c.source != nil {
				sources.add(c.source.name, s, escape(c.source.fields()))
			}
		}
	}
	shared := func(variants []variant) bool { return len(variants) > 1 || len(stages) == 1 }
	stackComponents, stackSources, read := fields{}, fields{}, map[static]bool{}
	for name, variants := range components {
		if !shared(variants) {
			continue
		}
		c, source := shareComponent(variants)
		stackComponents[name] = c
		read[source] = true
		for _, s := range stages {
			components.add(name, s, fields{"enabled": false})
		}
	}
	for name, variants := range sources {
		if shared(variants) || read[static(name)] {
			stackSources[name] = shareTyped(variants)
		}
	}
	if len(stackComponents) == 0 && len(stages) > 1 {
		im.remark("the stages share no component; if they are different applications, import each by itself")
	}

	spec := fields{}.set("components", stackComponents).set("sources", stackSources).set("namespace", factor(namespaces))
	documents := []json.RawMessage{im.document(v1alpha1.KindStack, im.Stack, spec)}
	for i, s := range stages {
		spec := s.environment().set("components", components.of(s)).set("sources", sources.of(s)).set("namespace", namespaces[i].fields)
		documents = append(documents, im.document(v1alpha1.KindEnvironment, s.name, spec))
	}
	return documents
}

// shareTyped factors sources or components, whose type a Stack must name even if they share nothing within it.
func shareTyped(variants []variant) fields {
	var typ string
	for key, value := range variants[0].fields {
		if _, ok := value.(fields); ok {
			typ = key
		}
	}
	shared := factor(variants)
	if shared[typ] == nil {
		shared[typ] = fields{}
	}
	return shared
}

// shareComponent also gives the source that the Stack names, which is the first stage's where they differ.
func shareComponent(variants []variant) (fields, static) {
	shared := shareTyped(variants)
	for _, typ := range []string{typeHelm, typeKustomize} {
		body, ok := shared[typ].(fields)
		if !ok {
			continue
		}
		for _, v := range variants {
			own, _ := v.fields[typ].(fields)
			if body["source"] == nil {
				body["source"] = own["source"]
			}
			if own["source"] == body["source"] {
				v.fields.without(typ + ".source")
			}
		}
		source, _ := body["source"].(static)
		return shared, source
	}
	return shared, ""
}

// environment gives the fields that only an Environment has.
func (s *stage) environment() fields {
	spec := fields{"stack": s.Stack}.set("cluster", s.cluster)
	usual := s.name
	if s.Tenant != v1alpha1.DefaultTenant {
		usual = s.Tenant + "--" + s.name
	}
	if s.namespace != usual {
		spec["targetNamespace"] = s.namespace
	}
	var longest time.Duration
	for _, c := range s.components {
		longest = max(longest, c.timeout)
		if c.clusterAccess {
			spec["access"] = v1alpha1.AccessCluster
		}
	}
	if longest > model.DefaultTimeout {
		spec["timeout"] = short(longest)
	}
	return spec
}

func (im *importer) document(kind, name string, spec fields) json.RawMessage {
	metadata := fields{"name": name}
	if im.Tenant != v1alpha1.DefaultTenant && kind != v1alpha1.KindCluster {
		metadata["namespace"] = im.Tenant
	}
	return draft.Document(kind, metadata, spec)
}

// variant is a map as one stage has it. Its text is escaped.
type variant struct {
	stage  *stage
	fields fields
}

// factor moves what all variants share out of them. Maps merge and all else
// replaces, null included, so a key is shared only if every variant has it.
func factor(variants []variant) fields {
	shared := fields{}
	for key := range variants[0].fields {
		var inner []variant
		values := make([]any, len(variants))
		for i, v := range variants {
			values[i] = v.fields[key]
			if f, ok := values[i].(fields); ok {
				inner = append(inner, variant{v.stage, f})
			}
		}
		if slices.ContainsFunc(variants, func(v variant) bool { _, has := v.fields[key]; return !has }) {
			continue
		}
		if value, ok := common(variants, values); ok {
			shared[key] = value
			for _, v := range variants {
				delete(v.fields, key)
			}
		} else if len(inner) == len(variants) {
			shared.set(key, factor(inner))
			for i, v := range variants {
				if shared[key] != nil && len(inner[i].fields) == 0 {
					delete(v.fields, key)
				}
			}
		}
	}
	return shared
}

// common gives one value that stands for that of each variant: as it is, or with the stage's namespace or name as an expression.
func common(variants []variant, values []any) (any, bool) {
	for _, generalise := range []func(*stage, string) string{
		func(_ *stage, text string) string { return text },
		func(s *stage, text string) string { return abstract(text, s.namespace, "${{ env.namespace }}") },
		func(s *stage, text string) string { return abstract(text, s.name, "${{ env.name }}") },
	} {
		general := make([]any, len(values))
		for i, value := range values {
			general[i] = mapText(value, func(text string) string { return generalise(variants[i].stage, text) })
		}
		if !slices.ContainsFunc(general, func(value any) bool { return !reflect.DeepEqual(value, general[0]) }) {
			return general[0], true
		}
	}
	return nil, false
}

// abstract puts an expression for a word, unless a dollar sign before it would make that an escape.
func abstract(text, word, expression string) string {
	if strings.Contains(text, "$"+word) {
		return text
	}
	return strings.ReplaceAll(text, word, expression)
}
