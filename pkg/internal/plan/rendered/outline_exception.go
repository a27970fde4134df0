package rendered

import (
	"cmp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// exception gives a change by how it differs from the common one, unless it is shorter to give all of it.
func exception(common, c v1alpha1.RenderedChange) Part {
	if c.Problem != "" || common.Problem != "" || c.Action != common.Action {
		return partOf(c)
	}
	e := differences{alike: sameIn(ownOf(common), ownOf(c))}
	var notes []v1alpha1.Note
	for i, place := range e.match(mapItems(common.Notes, NoteText), mapItems(c.Notes, NoteText)) {
		if place < 0 {
			notes = append(notes, c.Notes[i])
		}
	}
	// One that the exception words otherwise is replaced, and not missing.
	about := func(n v1alpha1.Note) string { return string(n.Reason) + " " + n.Object }
	for _, i := range unmatched(len(common.Notes), match(mapItems(common.Notes, about), mapItems(c.Notes, about), e.alike)) {
		e.without = append(e.without, NoteText(common.Notes[i]))
	}
	objects := e.objects(common.Objects, c.Objects)
	if e.shared <= len(e.without) {
		return partOf(c)
	}
	part := Part{Environments: c.Environments, Action: c.Action, Headline: headline(c), Notes: saidOnce(notes), Relative: true}
	part.Entries = append(entries(objects, c.Action), e.otherwise...)
	part.Without = e.without
	if record(c) != record(common) {
		part.Record = record(c)
	}
	return part
}

// sameIn gives a function that reports whether the texts of two groups differ only by their environments' own words.
func sameIn(common, other own) func(was, is string) bool {
	literal := between(common, other)
	if other == (own{}) {
		other = own{v1alpha1.OwnName, v1alpha1.OwnName}
	}
	fill := strings.NewReplacer(v1alpha1.OwnName, other.name, v1alpha1.OwnNamespace, other.namespace).Replace
	// Where the environments of a group are named like their namespaces, the placeholder is that for the name.
	fillAsNamespace := strings.NewReplacer(v1alpha1.OwnName, other.namespace).Replace
	return func(was, is string) bool {
		return fill(was) == fill(is) || fillAsNamespace(was) == is || literal(was, is)
	}
}

// differences collects how an exception differs.
type differences struct {
	alike func(was, is string) bool
	// shared counts what both have.
	shared  int
	without []string
	// otherwise has the objects that both create, with other content.
	otherwise []Entry
}

func (e *differences) match(common, own []string) []int {
	matches := match(common, own, e.alike)
	e.shared += len(common) - len(unmatched(len(common), matches))
	return matches
}

func (e *differences) objects(common, own []v1alpha1.RenderedObject) (rest []v1alpha1.RenderedObject) {
	title := func(o v1alpha1.RenderedObject) string { return titleOf(o) + fateOf(o) }
	matches := e.match(mapItems(common, title), mapItems(own, title))
	for _, i := range unmatched(len(common), matches) {
		e.without = append(e.without, titleOf(common[i])+cmp.Or(fateOf(common[i]), " changed"))
	}
	for i, o := range own {
		if matches[i] < 0 {
			rest = append(rest, o)
			continue
		}
		usual := withoutChecksums(common[matches[i]])
		e.content(usual, withoutChecksums(o))
		o.Fields = e.fields(usual, o)
		if len(o.Fields) > 0 {
			rest = append(rest, o)
		}
	}
	return rest
}

func (e *differences) fields(usual, o v1alpha1.RenderedObject) (rest []v1alpha1.RenderedField) {
	for i, place := range e.match(mapItems(usual.Fields, fieldKey), mapItems(withoutChecksums(o).Fields, fieldKey)) {
		if place < 0 {
			rest = append(rest, o.Fields[i])
		}
	}
	path := func(f v1alpha1.RenderedField) string { return f.Path }
	for _, i := range unmatched(len(usual.Fields), match(mapItems(usual.Fields, path), mapItems(o.Fields, path), e.alike)) {
		e.without = append(e.without, titleOf(o)+": "+usual.Fields[i].Path+" changed")
	}
	return rest
}

func (e *differences) content(usual, o v1alpha1.RenderedObject) {
	changes := fieldChanges{likeness: likeness{alike: e.alike}}
	changes.add("", plain.Decode(usual.Content), plain.Decode(o.Content))
	for _, f := range changes.found {
		e.otherwise = withLines(e.otherwise, titleOf(o)+" is created with other values", FieldLines(f))
	}
}
