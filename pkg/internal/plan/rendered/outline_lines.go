package rendered

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Line is one line about a field.
type Line struct {
	// Action is none for a line of a text that stays.
	Action v1alpha1.Action
	Text   string
	// Within is set for a line of a text, below the one that names its field.
	Within bool
}

// Sign is the one that diffs have for an action.
func Sign(action v1alpha1.Action) string {
	switch action {
	case v1alpha1.ActionCreate:
		return "+"
	case v1alpha1.ActionDelete:
		return "-"
	case v1alpha1.ActionUpdate:
		return "~"
	case v1alpha1.ActionReplace:
		return "!"
	}
	return " "
}

// What people are shown of one field. The JSON has it all.
const (
	longestValue = 400
	mostLines    = 200
	contextLines = 2
)

// FieldLines gives one line, and below it those that differ in a text of several.
func FieldLines(f v1alpha1.RenderedField) []Line {
	head := Line{Action: v1alpha1.ActionUpdate}
	from, to := valueText(f.From), valueText(f.To)
	old, wasText := plain.Decode(f.From).(string)
	present, isText := plain.Decode(f.To).(string)
	byLines := (wasText || f.From == nil) && (isText || f.To == nil) && (isMultiline(old) || isMultiline(present))
	switch {
	case f.From == nil:
		head = Line{Action: v1alpha1.ActionCreate, Text: phrase.Cut(to, longestValue)}
	case f.To == nil:
		head = Line{Action: v1alpha1.ActionDelete, Text: phrase.Cut(from, longestValue)}
	case from == to:
		head.Text = phrase.Cut(to, longestValue)
	default:
		head.Text = fromTo(from, to)
	}
	var lines []Line
	if byLines {
		head.Text = ""
		lines = lineDiff(old, present)
	}
	head.Text = strings.TrimSpace(f.Path+": "+head.Text) + remarkOn(f)
	return append([]Line{head}, lines...)
}

// contentLines gives an object as YAML, without what its title says.
func contentLines(content v1alpha1.Value) []Line {
	object, _ := plain.Decode(content).(map[string]any)
	metadata, _ := object["metadata"].(map[string]any)
	delete(object, "apiVersion")
	delete(object, "kind")
	delete(metadata, "name")
	delete(metadata, "namespace")
	if len(metadata) == 0 {
		delete(object, "metadata")
	}
	if len(object) == 0 {
		return nil
	}
	text, _ := yaml.JSONToYAML(plain.Encode(object)) // It is JSON.
	lines := lineDiff("", string(text))
	for i := range lines {
		lines[i].Within = false
	}
	return lines
}

// valueText is JSON on one line, without the escapes for HTML that it may have come with.
func valueText(value v1alpha1.Value) string { return string(plain.Encode(plain.Decode(value))) }

func remarkOn(f v1alpha1.RenderedField) string {
	switch {
	case f.Volatile:
		return " (differs on every rendering)"
	case f.Reordered:
		return " (another order)"
	case bytes.Equal(f.From, f.To):
		return " (changed)"
	case f.Masked:
		return " (what is masked changes too)"
	}
	return ""
}

// fromTo cuts long values so that the place where they part is kept.
func fromTo(from, to string) string {
	same := 0
	for same < min(len(from), len(to)) && from[same] == to[same] {
		same++
	}
	if skip := same - longestValue/4; skip > 0 && max(len(from), len(to)) > longestValue {
		from = "…" + strings.ToValidUTF8(from[skip:], "")
		to = "…" + strings.ToValidUTF8(to[skip:], "")
	}
	return phrase.Cut(from, longestValue) + " -> " + phrase.Cut(to, longestValue)
}

func lineDiff(from, to string) (lines []Line) {
	add := func(action v1alpha1.Action, texts ...string) {
		for _, text := range texts {
			lines = append(lines, Line{action, phrase.Cut(strings.TrimSuffix(text, "\n"), longestValue), true})
		}
	}
	was, is := slices.Collect(strings.Lines(from)), slices.Collect(strings.Lines(to))
	var same []string
	for _, step := range align(was, is) {
		if step.Tag == 'e' {
			same = append(same, is[step.J1:step.J2]...)
			continue
		}
		after := 0
		if lines != nil {
			after = contextLines
		}
		if len(same) > after+contextLines+1 {
			same = slices.Concat(same[:after], []string{"…"}, same[len(same)-contextLines:])
		}
		add(v1alpha1.ActionNone, same...)
		add(v1alpha1.ActionDelete, was[step.I1:step.I2]...)
		add(v1alpha1.ActionCreate, is[step.J1:step.J2]...)
		same = nil
	}
	if lines != nil {
		add(v1alpha1.ActionNone, same[:min(len(same), contextLines)]...)
	}
	if more := len(lines) - mostLines; more > 1 {
		lines = append(lines[:mostLines], Line{v1alpha1.ActionNone, fmt.Sprintf("… and %d more lines, which -o json has", more), true})
	}
	return lines
}
