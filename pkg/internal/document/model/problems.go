package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Problems is all that is wrong with an input. It is nil if nothing is.
type Problems []v1alpha1.Problem //nolint:errname // It is named as in the API, and read as a list more often than as an error.

// Error gives one problem a line.
func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

var moreProblems = general("", fault.New("there are more problems than these %d", maxProblems))

// Capped gives as many as are ever listed.
func (p Problems) Capped() Problems {
	if len(p) <= maxProblems {
		return p
	}
	return append(p[:maxProblems:maxProblems], moreProblems)
}

// report collects problems, each once: a fault in a template shows in every component that extends it.
type report struct {
	problems Problems
	seen     map[v1alpha1.Problem]bool
	// faults also counts what was not listed.
	faults   int
	overflow bool
	// wasted is what the environments with problems have cost. Once that is as much as one may, no more are looked at.
	wasted expr.Budget
	// subject, if set, is the Environment to name in problems that lie in other documents.
	subject *origin
}

func (n *node) problem(err error) v1alpha1.Problem {
	oneLine := func(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }
	wrong, remedy := fault.Parts(err)
	p := v1alpha1.Problem{Document: n.origin.document, Field: n.path(), Fault: oneLine(wrong), Remedy: oneLine(remedy)}
	p.Message = fault.Join(p.Fault, p.Remedy)
	if n.origin.file != "" {
		p.File = n.origin.file
		p.Line = n.line
		p.Column = n.column
	}
	return p
}

// general makes a problem that lies in no document. file may be empty.
func general(file string, err error) v1alpha1.Problem {
	return (&node{place: place{origin: &origin{file: file}}}).problem(err)
}

// add is refuse for a fault without a remedy.
func (r *report) add(n *node, format string, args ...any) *node {
	return r.refuse(n, fault.New(format, args...))
}

// check reports what a check finds in n's text.
func (r *report) check(n *node, check func(string) error) {
	if err := check(n.text()); err != nil {
		r.refuse(n, err)
	}
}

// refuse reports a problem at n, unless n is broken, and returns a broken node to stand in for n.
func (r *report) refuse(n *node, err error) *node {
	r.faults++
	if n.broken() {
		return n
	}
	if r.full() {
		r.overflow = true
		return n.with(broken{})
	}
	if p := n.problem(err); r.first(p) {
		if r.subject != nil && r.subject != n.origin {
			p.Environment = r.subject.document
			p.Message += " (for " + p.Environment + ")"
		}
		r.problems = append(r.problems, p)
	}
	return n.with(broken{})
}

// unknown reports that got is not a key of known, which is a map of things of the sort what.
func (r *report) unknown(n *node, what, got string, known *node) *node {
	if r.full() {
		return r.add(n, "")
	}
	return r.refuse(n, fault.New("unknown %s %q", what, clip(got)).Fix("%s", choices(got, known.keys())))
}

func (r *report) full() bool { return len(r.problems) >= maxProblems }

func (r *report) first(p v1alpha1.Problem) bool {
	if r.seen[p] {
		return false
	}
	if r.seen == nil {
		r.seen = map[v1alpha1.Problem]bool{}
	}
	r.seen[p] = true
	return true
}

// once says whether a limit, which all that follows would meet as well, is met for the first time.
func (r *report) once(limit error) bool { return r.first(v1alpha1.Problem{Message: limit.Error()}) }

// list gives the problems in the order of the files.
func (r *report) list() Problems {
	slices.SortStableFunc(r.problems, func(a, b v1alpha1.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	if r.overflow {
		return append(r.problems, moreProblems)
	}
	return r.problems
}

// clip shortens a user's text for a message.
func clip(s string) string {
	const most = 80
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most-3], "") + "..."
}

// Suggest gives `; did you mean "x"?` if one of known is close to got, and otherwise "".
func Suggest(got string, known []string) string {
	return fault.Join("", suggestion(got, known))
}

func suggestion(got string, known []string) string {
	if best := Nearest(got, known); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return ""
}

// Nearest gives the one of known that is closest to got, or "" if none is close.
func Nearest(got string, known []string) string {
	if len(got) > 100 {
		return ""
	}
	best, least := "", 1+min(3, (len(got)+2)/3)
	for _, name := range known {
		if name == got || len(name) > len(got)+least {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(got), strings.ToLower(name))
		if distance == 2 && sameLetters(got, name) {
			distance = 1
		}
		if distance < len(got) && (distance < least || distance == least && name < best) {
			best = name
			least = distance
		}
	}
	return best
}

// sameLetters lets two swapped letters count as one slip.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// choices is a remedy: a suggestion, or else a short list of what is known.
func choices(got string, known []string) string {
	const most = 16
	switch meant := suggestion(got, known); {
	case meant != "":
		return meant
	case len(known) == 0:
		return "there are none"
	case len(known) > most:
		known = append(known[:most:most], "...")
	}
	return "known: " + strings.Join(known, ", ")
}
