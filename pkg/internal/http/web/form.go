package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// form asks for a change. It is done only by a request that repeats what was last shown with its effect.
type form struct {
	Heading, Intro string
	// Verb is on the button that does it, and Back is where to go instead.
	Verb, Back string
	Dangerous  bool
	// Renders is set if the change can show what its charts and overlays render.
	Renders  bool
	Fields   []field
	Problems []string

	// Effect is nil while it is not known, and then the form cannot be confirmed.
	Effect *effect
	// Shown stands for the values that Effect is of. Stamp and Expect stand for the state that it was worked out from.
	Shown, Stamp, Expect string
	// Changed is set if it was confirmed with other values than those.
	Changed bool
}

// effect is what a change would do.
type effect struct {
	Diffs []v1alpha1.Diff
	// Rendered is there once it has been asked for.
	Rendered  []v1alpha1.RenderedChange
	Notes     []string
	Leftovers []v1alpha1.Leftover
	// Waiting is the revision that is reviewed, and Unrendered says why that has only its Diffs.
	Waiting    *v1alpha1.WaitingRevision
	Unrendered string
	// digest is what a confirmation expects.
	digest string
}

// ChangesComponents reports whether there is anything to render.
func (e effect) ChangesComponents() bool {
	return slices.ContainsFunc(e.Diffs, func(d v1alpha1.Diff) bool { return len(d.Components) > 0 })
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

// reasonField is the one that each session takes its reason from.
const reasonField = "reason"

type option struct{ Value, Label string }

// fill takes in what was typed.
func (f *form) fill(v *visit) {
	var values []string
	for i, in := range f.Fields {
		if typed := v.field(in.Name); typed != "" || v.posted() {
			f.Fields[i].Value = strings.ReplaceAll(typed, "\r\n", "\n")
		}
		// A reason changes no effect, so it can be typed last.
		if in.Name != reasonField {
			values = append(values, f.Fields[i].Value)
		}
	}
	f.Shown = digest(fmt.Appendf(nil, "%q", values))
}

// confirmed reports whether the visit asks for just what it was shown.
func (f *form) confirmed(v *visit) bool {
	return v.posted() && v.field("confirm") != "" && v.field("shown") == f.Shown && v.cookie.validCSRF(v.request)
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

// errUnfilled stands for a form that has no effect yet, through no fault.
var errUnfilled = errors.New("the form has not been filled in")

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

// change makes a change, or in a dry run only reports its effect.
type change func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error)

// wording points to the form's fields, where the command line has flags.
var wording = revision.Wording{
	revision.AllowReplace:    "tick the box that allows it",
	revision.DeleteVolumes:   "tick the box that allows it",
	revision.UndoHotfix:      "tick “Undo a hotfix”",
	revision.AllowDifference: "enter under “May differ”:",
}

// submit makes a change to the named environment if it is confirmed, and otherwise shows what it would do now.
func (s *site) submit(ctx context.Context, v *visit, f *form, name, stack, next string, c change) (page, error) {
	allowed := f.value("replace") != ""
	var status int
	if f.confirmed(v) {
		options := v1alpha1.ChangeOptions{AllowReplace: allowed, Expect: v.field("expect")}
		_, err := c(v.Expecting(v.tenant(), name, stack, v.field("stamp")), options)
		if err == nil {
			return page{redirect: next}, nil
		}
		if status, err = s.refuse(ctx, f, err); err != nil {
			return page{}, err
		}
	}
	f.Changed = v.field("confirm") != "" && v.posted() && !f.confirmed(v)
	var err error
	var e effect
	// The stamp is read first, so that it is never newer than the effect.
	if f.Stamp, err = v.Stamp(ctx, v.tenant(), name, stack); err == nil {
		rendered := v.posted() && v.field("rendered") != ""
		e, err = c(v.Session, v1alpha1.ChangeOptions{AllowReplace: allowed, DryRun: true, Rendered: rendered})
		f.Expect = e.digest
	}
	switch {
	case err == nil:
		f.Effect = &e
	case status == 0, status == http.StatusPreconditionFailed:
		if status, err = s.refuse(ctx, f, err); err != nil {
			return page{}, err
		}
	}
	return f.page("fleet", status), nil
}

// refuse shows an error in the form, at its field where it has one. It returns one that the form can do nothing about.
func (s *site) refuse(ctx context.Context, f *form, err error) (status int, _ error) {
	if errors.Is(err, errUnfilled) {
		return 0, nil
	}
	if fault, ok := errors.AsType[fieldError](err); ok {
		f.field(fault.name).Problem = fault.message
		return http.StatusUnprocessableEntity, nil
	}
	problems := revision.AsProblems(err)
	if problems == nil {
		shown := []error{
			service.ErrInvalid, service.ErrConflict, service.ErrPrecondition, service.ErrUnavailable, service.ErrPruned,
			service.ErrForbidden,
		}
		if !slices.ContainsFunc(shown, func(kind error) bool { return errors.Is(err, kind) }) {
			return 0, err
		}
		status, detail := s.Explain(ctx, err)
		if refusal, _ := errors.AsType[revision.Refusal](err); refusal.Remedy != 0 {
			detail = refusal.In(wording)
		}
		f.Problems = append(f.Problems, detail)
		return status, nil
	}
	for _, p := range problems.In(wording) {
		p.File = ""
		p.Line = 0
		i := slices.IndexFunc(f.Fields, func(in field) bool {
			rest, below := strings.CutPrefix(p.Field, in.path)
			return in.path != "" && below && (rest == "" || rest[0] == '.' || rest[0] == '[')
		})
		if i >= 0 && f.Fields[i].Problem == "" {
			f.Fields[i].Problem = p.Message
		} else {
			f.Problems = append(f.Problems, p.String())
		}
	}
	return http.StatusUnprocessableEntity, nil
}
