package blame

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// layer is what one document has at some path. A list of them has the strongest first.
type layer struct {
	source v1alpha1.Cause
	value  any
}

// Defaults gives a Stack's values under the paths that an Environment has for them.
func Defaults(stack []byte) map[string]any { return defaultsOf(edits.Content(stack)) }

func defaultsOf(content map[string]any) map[string]any {
	defaults := map[string]any{}
	for _, key := range []string{"sources", "namespace", "components"} {
		if value, ok := content[key]; ok {
			defaults[key] = value
		}
	}
	parameters, _ := content["parameters"].(map[string]any)
	for name, schema := range parameters {
		if value := plain.At(schema, "default"); value != plain.Absent {
			plain.With(defaults, []string{"parameters", name}, value)
		}
	}
	return defaults
}

// stackLayers gives a Stack's own values, and below them those of the templates that the components extend.
func stackLayers(stack []byte, version int, environment map[string]any) []layer {
	content := edits.Content(stack)
	own, templates := defaultsOf(content), map[string]any{}
	if environment["stackVersion"] == nil {
		own["stackVersion"] = version
	}
	written := []layer{{value: environment}, {value: own}}
	names, _ := plain.Keys(plain.At(own, "components"))
	more, _ := plain.Keys(plain.At(environment, "components"))
	for _, name := range slices.Concat(names, more) {
		if template, ok := strongest(written, []string{"components", name, "extends"}).(string); ok {
			plain.With(templates, []string{"components", name}, plain.At(content, "templates", template))
		}
	}
	return []layer{{v1alpha1.CauseStack, own}, {v1alpha1.CauseStack, templates}}
}

func strongest(layers []layer, path []string) any {
	for _, l := range layers {
		if value := plain.At(l.value, path...); value != plain.Absent {
			return value
		}
	}
	return plain.Absent
}

func keyOf(path []string) string { return string(plain.Encode(path)) }

// isParameter reports whether path is that of a parameter's value, which replaces another whole.
func isParameter(path []string) bool { return len(path) == 2 && path[0] == "parameters" }

// merger finds the fields of documents that are laid over each other. Maps merge, and all else replaces.
type merger struct {
	overrides map[string][]v1alpha1.Override
	fields    map[string]*v1alpha1.BlamedField
}

// fields gives those of d by their keys. written is its Environment without the overrides.
func (d Documents) fields(written []byte, overrides map[string][]v1alpha1.Override) map[string]*v1alpha1.BlamedField {
	m := merger{overrides, map[string]*v1alpha1.BlamedField{}}
	// An override may be the only one to have its field.
	places := map[string]any{}
	for _, same := range overrides {
		if len(same) > 0 {
			plain.With(places, same[0].Path, plain.Absent)
		}
	}
	layers := []layer{{value: places}, {v1alpha1.CauseEnvironment, edits.Content(written)}}
	m.walk(nil, append(layers, stackLayers(d.Stack, d.StackVersion, edits.Content(d.Environment))...))
	return m.fields
}

// values gives the fields of d as it is laid, which end where the given overrides do.
func (d Documents) values(overrides map[string][]v1alpha1.Override) map[string]*v1alpha1.BlamedField {
	if d.Environment == nil {
		return nil
	}
	ends := map[string][]v1alpha1.Override{}
	for key := range overrides {
		ends[key] = nil
	}
	return d.fields(d.Environment, ends)
}

func (m merger) walk(path []string, layers []layer) {
	layers = slices.DeleteFunc(layers, func(l layer) bool { return l.value == plain.Absent })
	var merged []any
	for _, l := range layers {
		if _, isMap := l.value.(map[string]any); !isMap {
			break
		}
		merged = append(merged, l.value)
	}
	keys, _ := plain.Keys(merged...)
	if _, overridden := m.overrides[keyOf(path)]; overridden || isParameter(path) || len(keys) == 0 {
		m.add(slices.Clone(path), layers)
		return
	}
	for _, key := range keys {
		below := make([]layer, len(merged))
		for i, value := range merged {
			below[i] = layer{layers[i].source, plain.At(value, key)}
		}
		m.walk(append(path, key), below)
	}
}

func (m merger) add(path []string, layers []layer) {
	var settings []v1alpha1.Setting
	for _, o := range m.overrides[keyOf(path)] {
		author := v1alpha1.Author{Actor: o.By, At: o.At, Origin: o.Origin}
		settings = append(settings, v1alpha1.Setting{Value: plain.Encode(plain.Decode(o.Value)), Source: o.Cause, Author: author})
	}
	// A template's value that the Stack itself replaces is the Stack's own affair.
	for _, l := range slices.CompactFunc(layers, func(a, b layer) bool { return a.source == b.source }) {
		settings = append(settings, v1alpha1.Setting{Value: plain.Encode(l.value), Source: l.source})
	}
	// A parameter that is null gets its default.
	last := len(settings) - 1
	if isParameter(path) && last > 0 && string(settings[0].Value) == "null" && settings[last].Source == v1alpha1.CauseStack {
		settings = slices.Concat(settings[last:], settings[:last])
	}
	if len(settings) > 0 {
		m.fields[keyOf(path)] = &v1alpha1.BlamedField{Path: path, Setting: settings[0], Hides: settings[1:]}
	}
}
