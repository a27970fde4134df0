package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

var sourceTypes = []string{"oci", "git", "helmRepository"}

// layout is what can be known of an environment without evaluating anything.
type layout struct {
	// parameters are the Stack's schemas. sources and components are merged.
	parameters, sources, components *node
	// order lists the components: dependencies first, otherwise by name.
	order   []string
	acyclic bool
	// notSecret has the marks of both documents, in order.
	notSecret []string
}

// layout merges the spec of an Environment, which may be nil, over that of its Stack.
func (r *report) layout(stack, env *node) layout {
	l := layout{
		parameters: stack.get("parameters"),
		sources:    merge(stack.get("sources"), env.get("sources")),
		components: r.components(stack, env),
		notSecret:  sortedSet(append(texts(stack.get("notSecret")), texts(env.get("notSecret"))...)),
	}
	templates := stack.get("templates")
	for _, name := range templates.keys() {
		template := templates.get(name)
		if extends := template.get("extends"); extends != nil {
			r.refuse(extends, fault.New("a template cannot extend another").Fix("share fields with a YAML anchor"))
		}
		if env == nil {
			r.checkNames(template, l)
		}
	}
	used, edges := map[string]bool{}, map[string][]edge{}
	for _, name := range l.components.keys() {
		component := l.components.get(name)
		r.checkNames(component, l)
		r.checkOutputs(name, component)
		body := r.oneOf(component, Types())
		for _, t := range typesOf(component) {
			if !t.sourced {
				continue
			}
			if body != nil && body.get("source") == nil {
				r.refuse(body.field("source"), fault.New("is required").Fix("%s", choices("", l.sources.keys())))
			}
			used[t.body(component).get("source").text()] = true
		}
		edges[name] = writtenEdges(component)
	}
	usesKnown := env != nil && l.components.sound()
	for _, name := range l.sources.keys() {
		if usesKnown && !used[name] && stack.get("sources", name) == nil {
			r.refuse(l.sources.get(name), fault.New("is not a source of the stack, and no component reads it").
				Fix("%s", choices(name, stack.get("sources").keys())))
		} else {
			r.oneOf(l.sources.get(name), sourceTypes)
		}
	}
	faults := r.faults
	l.order = r.order(l.components.keys(), edges)
	l.acyclic = r.faults == faults
	return l
}

// components merges template, stack and environment. The result is a new mapping.
func (r *report) components(stack, env *node) *node {
	own, overrides, templates := stack.get("components"), env.get("components"), stack.get("templates")
	all := merge(own, overrides)
	if all.fields() == nil {
		return all
	}
	if len(all.keys()) > maxEntries {
		return r.refuse(all, fault.New("makes %d components, and the limit is %d", len(all.keys()), maxEntries).Fix("split the stack"))
	}
	var budget expr.Budget
	merged := maps.Clone(all.fields())
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		component := merged[name]
		extends := component.get("extends")
		template := templates.get(extends.text())
		switch {
		case env != nil && own.fields()[name] == nil && extends == nil && !complete(component):
			merged[name] = r.refuse(component, fault.New("is not a component of the stack, and not a complete one to add").
				Fix("%s", choices(name, own.keys())))
		case component.value == nil && overrides.fields()[name] == nil:
			merged[name] = r.add(component, "needs one of %s", strings.Join(Types(), ", "))
		case extends == nil:
		case extends.broken():
			merged[name] = extends
		case template == nil:
			merged[name] = r.unknown(extends, "template", extends.text(), templates)
		default:
			if err := budget.Charge(template.size(), 0); err != nil {
				return r.refuse(extends, err)
			}
			// In this order, a null in the stack also unsets the template for the environment.
			merged[name] = merge(merge(template, own.get(name)), overrides.get(name))
		}
	}
	return all.with(merged)
}

func complete(component *node) bool {
	return slices.ContainsFunc(typesOf(component), func(t componentType) bool {
		return !t.sourced || t.body(component).get("source") != nil
	})
}

// checkNames checks the sources and components that a component or a template names.
func (r *report) checkNames(component *node, l layout) {
	for _, t := range typesOf(component) {
		if n := t.body(component).get("source"); t.sourced && n != nil && l.sources.get(n.text()) == nil {
			r.unknown(n, "source", n.text(), l.sources)
		}
	}
	for _, n := range component.get("dependsOn").items() {
		if l.components.get(n.text()) == nil {
			r.unknown(n, "component", n.text(), l.components)
		}
	}
}

// oneOf gives the only one of the fields that n has, or reports that there is no such one.
func (r *report) oneOf(n *node, fields []string) *node {
	given := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return n.get(field) == nil })
	switch {
	case len(given) == 1:
		return n.get(given[0])
	case slices.ContainsFunc(n.keys(), func(key string) bool { return n.get(key).broken() }):
	case len(given) == 0:
		r.add(n, "needs one of %s", strings.Join(fields, ", "))
	default:
		r.refuse(n, fault.New("has %s, but takes only one", strings.Join(given, " and ")).
			Fix("remove the other, or unset an inherited one with null"))
	}
	return nil
}
