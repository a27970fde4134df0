package importer

import (
	"reflect"
	"slices"
	"strings"
)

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
