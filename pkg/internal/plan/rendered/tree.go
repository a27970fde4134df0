package rendered

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// hidden stands in a tree for a value that is compared, but not shown.
type hidden struct {
	real any
	// lines is a text with only some lines masked, and withheld has those. Without it, all is masked.
	lines, withheld string
	// key is set if the key that it stands under is hidden too.
	key bool
}

// hide hides all of a value.
func hide(value any) hidden {
	h, _ := value.(hidden)
	return hidden{real: unwrap(value), key: h.key}
}

func isHidden(value any) bool {
	_, ok := value.(hidden)
	return ok
}

func unwrap(value any) any {
	if h, ok := value.(hidden); ok {
		return h.real
	}
	return value
}

// treeOf copies an object as a plain value. It drops the fields that are null, as the API server does.
func treeOf(value any) any {
	switch v := value.(type) {
	case nil, bool, string:
		return v
	case int64:
		return json.Number(strconv.FormatInt(v, 10))
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			if field != nil {
				fields[key] = treeOf(field)
			}
		}
		return fields
	case []any:
		return mapItems(v, treeOf)
	}
	return plain.Of(value)
}

func mapItems[T, R any](items []T, change func(T) R) []R {
	changed := make([]R, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// revealed gives a tree with its real values.
func revealed(value any) any {
	switch v := unwrap(value).(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = revealed(field)
		}
		return fields
	case []any:
		return mapItems(v, revealed)
	default:
		return v
	}
}

// shown gives a tree with masks in the place of what is hidden.
func shown(value any) any {
	switch v := value.(type) {
	case hidden:
		if v.lines != "" {
			return v.lines
		}
		return sensitive.Mask
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			if h, _ := field.(hidden); h.key {
				key = sensitive.Mask
			}
			fields[key] = shown(field)
		}
		return fields
	case []any:
		return mapItems(v, shown)
	}
	return value
}

// at follows a path through maps, and gives [plain.Absent] where it ends. What is within something hidden is hidden.
func at(tree any, path ...string) any {
	within := false
	for _, key := range path {
		within = within || isHidden(tree)
		tree = plain.At(unwrap(tree), key)
	}
	if within && tree != plain.Absent {
		return hide(tree)
	}
	return tree
}

// itemsAt is at for a list.
func itemsAt(tree any, path ...string) []any {
	list := at(tree, path...)
	items, _ := unwrap(list).([]any)
	if isHidden(list) {
		return mapItems(items, func(item any) any { return hide(item) })
	}
	return items
}

// realAt is for decisions, and shownAt for messages.
func realAt(tree any, path ...string) string  { return textOf(revealed(at(tree, path...))) }
func shownAt(tree any, path ...string) string { return textOf(shown(at(tree, path...))) }

// textOf gives a string as it is, and any other value as JSON.
func textOf(value any) string {
	if text, ok := value.(string); ok || value == nil || value == plain.Absent {
		return text
	}
	return string(plain.Encode(value))
}

func isMultiline(text string) bool { return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }

// replaceLines puts one line with a mark in the place of each run of lines that pick picks, and also returns those.
func replaceLines(text, mark string, pick func(line string) bool) (rest, picked string) {
	var kept, taken strings.Builder
	inRun := false
	for line := range strings.Lines(text) {
		if !pick(line) {
			kept.WriteString(line)
			inRun = false
			continue
		}
		if !inRun {
			kept.WriteString(mark + "\n")
		}
		taken.WriteString(line)
		inRun = true
	}
	return kept.String(), taken.String()
}

// lacks gives a function that reports whether a line is none of those of other.
func lacks(other any) func(line string) bool {
	text, _ := other.(string)
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[line] = true
	}
	return func(line string) bool { return !lines[line] }
}
