package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// form asks for a change. It is done only by a request that repeats what was last shown with its effect.
type form struct {
	Heading, Intro string
	// Verb is on the button that does it, and Back is where to go instead.
	Verb, Back string
	Dangerous  bool
	Fields     []field
	Problems   []string

	// Effect is nil while it cannot be told, and then the form cannot be confirmed.
	Effect *effect
	// Shown stands for the values that Effect is of. Stamp and Expect stand for the state that it was told from.
	Shown, Stamp, Expect string
	// Changed is set if it was confirmed with other values than those.
	Changed bool
}

// effect is what a change would do.
type effect struct {
	Diffs     []v1alpha1.Diff
	Notes     []string
	Leftovers []v1alpha1.Leftover
}

// field is one input. It is a choice if it has Options.
type field struct {
	Name, Label, Hint, Value, Placeholder string
	Options                               []option
	Required, Long, Checkbox              bool
	Problem                               string
	// path is the field of a document that it fills.
	path string
}

type option struct{ Value, Label string }

// fill takes in what was typed.
func (f *form) fill(v *visit) {
	var values []string
	for i, in := range f.Fields {
		if typed := v.field(in.Name); typed != "" || v.posted() {
			f.Fields[i].Value = strings.ReplaceAll(typed, "\r\n", "\n")
		}
		values = append(values, f.Fields[i].Value)
	}
	f.Shown = digest(fmt.Appendf(nil, "%q", values))
}

// confirmed reports whether the visit asks for just what it was shown.
func (f *form) confirmed(v *visit) bool {
	return v.posted() && v.field("confirm") != "" && v.field("shown") == f.Shown && v.cookie.made(v.request)
}

func (f *form) value(name string) string {
	if in := f.field(name); in != nil {
		return in.Value
	}
	return ""
}

func (f *form) field(name string) *field {
	if i := slices.IndexFunc(f.Fields, func(in field) bool { return in.Name == name }); i >= 0 {
		return &f.Fields[i]
	}
	return nil
}

// fieldError is a fault in what was typed into the named field.
type fieldError struct{ name, message string }

func (e fieldError) Error() string { return e.message }

// Faulty reports whether anything is marked.
func (f *form) Faulty() bool {
	return len(f.Problems) > 0 || slices.ContainsFunc(f.Fields, func(in field) bool { return in.Problem != "" })
}

func (f *form) page(section string, status int) page {
	return page{Title: f.Heading, Section: section, Status: status, template: "form", Data: f}
}

func (in *field) offered() bool {
	return slices.ContainsFunc(in.Options, func(o option) bool { return o.Value == in.Value })
}
