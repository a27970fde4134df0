package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// rendered shows grouped changes: of each component the common one, and then the exceptions.
func (t diffText) rendered(changes []v1alpha1.RenderedChange) {
	for _, component := range rendered.Outline(changes) {
		t.line("", "")
		for i, part := range component.Parts {
			title, indent := component.Name+" in "+part.Where(), ""
			if i > 0 {
				title = "but in " + part.Where()
				indent = "  "
			}
			t.renderedPart(indent, title, part)
		}
	}
}

func (t diffText) renderedPart(indent, title string, part rendered.Part) {
	// What a chart says must not pass for a line of ours.
	say := func(colour ink, text string) { t.line(colour, "%s  %s", indent, hang(text, indent+"      ")) }
	if part.Problem != "" {
		t.line(inkRed, "%s%s: %s: %s", indent, title, part.Headline, hang(part.Problem, indent+"    "))
	} else {
		t.line("", "%s%s: %s", indent, title, oneLine(part.Summary()))
	}
	for _, note := range part.Notes {
		if rendered.IsGrave(note.Reason) {
			say(inkRed, "!! "+rendered.NoteText(note))
		} else {
			say(inkYellow, "! "+rendered.NoteText(note))
		}
	}
	if part.Record != "" {
		say("", part.Record)
	}
	for _, line := range entryLines(part.Entries) {
		t.line(actionWords[line.Action].ink, "%s  %s", indent, line.Text)
	}
	for _, text := range part.Without {
		say(inkDim, "not here: "+text)
	}
}

// entryLines gives each line its indent and its sign.
func entryLines(entries []rendered.Entry) (lines []rendered.Line) {
	add := func(indent string, action v1alpha1.Action, text string) {
		text = indent + rendered.Sign(action) + " " + strings.ReplaceAll(printable(text), "\n", " ")
		lines = append(lines, rendered.Line{Action: action, Text: text})
	}
	for _, entry := range entries {
		add("", entry.Action, entry.Title)
		for _, line := range entry.Lines {
			if line.Within {
				add("        ", line.Action, line.Text)
			} else {
				add("    ", line.Action, line.Text)
			}
		}
	}
	return lines
}

// renderedFault is an error if a component could not be rendered, or if the API server refuses some of it.
func renderedFault(changes []v1alpha1.RenderedChange) error {
	var faults []string
	for _, c := range changes {
		if c.Problem != "" {
			faults = append(faults, c.Component+" cannot be rendered")
		}
		if slices.ContainsFunc(c.Notes, func(note v1alpha1.Note) bool { return note.Reason == v1alpha1.NoteRefused }) {
			faults = append(faults, "the API server would refuse "+c.Component)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(slices.Compact(slices.Sorted(slices.Values(faults))), "; "))
}
