package model

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// checkReferences checks the names that the expressions in spec spell out, on
// every branch, against the outline of a scope. In an outline, nil stands for
// a value whose keys are not known yet. It gives the nodes that it has reported.
func (r *report) checkReferences(spec *node, l layout) map[*node]bool {
	failed := map[*node]bool{}
	components := outline(l.components)
	if names, ok := components.(map[string]any); ok {
		for name := range names {
			names[name] = expr.Lazy(sync.OnceValues(func() (any, error) {
				return map[string]any{"outputs": outline(outputsOf(nil, name, l.components.get(name)))}, nil
			}))
		}
	}
	scope := map[string]any{
		"params":     outline(l.parameters),
		"env":        map[string]any{"name": nil, "namespace": nil, "tenant": nil, "labels": nil},
		"stack":      map[string]any{"name": nil},
		"cluster":    map[string]any{"name": nil, "params": nil},
		"components": components,
	}
	check := func(n *node) {
		if template := as[*expr.Template](n); template != nil && !r.full() {
			if err := missingReference(template, scope); err != nil {
				r.refuse(n, err)
				failed[n] = true
			}
		}
	}
	spec.get("namespace").walk(check)

	self := map[string]any{"name": nil, "vars": nil}
	scope["self"] = self
	spec.get("sources").walk(check)
	spec.get("templates").walk(check)
	for _, name := range spec.get("components").keys() {
		self["vars"] = outline(l.components.get(name, "vars"))
		spec.get("components", name).walk(check)
	}
	return failed
}

func outline(n *node) any {
	if n.broken() {
		return nil
	}
	keys := map[string]any{}
	for _, key := range n.keys() {
		keys[key] = nil
	}
	return keys
}

// missingReference describes the first path of template that scope lacks, if there is one.
func missingReference(template *expr.Template, scope map[string]any) error {
	for _, path := range template.References() {
		var value any = scope
		for i, key := range path {
			if lazy, ok := value.(expr.Lazy); ok {
				value, _ = lazy()
			}
			fields, ok := value.(map[string]any)
			if !ok {
				break
			}
			if value, ok = fields[key]; ok {
				continue
			}
			if i == 0 {
				return fault.New("%s is known only in a component or a source", key)
			}
			return fault.New("%s has no %q", strings.Join(path[:i], "."), clip(key)).
				Fix("%s", choices(key, slices.Sorted(maps.Keys(fields))))
		}
	}
	return nil
}
