package web

import (
	"html/template"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// renderedFunctions are those of the partial "rendered", which takes grouped changes.
var renderedFunctions = template.FuncMap{
	"outline": rendered.Outline, "sign": rendered.Sign, "noteText": rendered.NoteText, "noteTone": noteTone,
}

func noteTone(reason v1alpha1.NoteReason) string {
	switch {
	case rendered.IsGrave(reason):
		return "bad"
	case reason == v1alpha1.NoteIncomplete:
		return "unknown"
	}
	return "warn"
}
