package rendered

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Component is what people are told of one component, in any format. Its texts are not escaped.
type Component struct {
	Name string
	// Parts has the common change, and then the exceptions.
	Parts []Part
}

// Part is the change of one group of environments.
type Part struct {
	Environments []v1alpha1.EnvironmentRef
	Action       v1alpha1.Action
	// Headline says what happens, as in "changed from 6.6.0 to 6.7.0".
	Headline string
	// Record is the track record as a sentence.
	Record  string
	Problem string
	Notes   []v1alpha1.Note
	Entries []Entry
	// Relative is set for an exception that has only what the common change lacks. Without has what that has, and this has not.
	Relative bool
	Without  []string
}

// Entry is one object, or several that change alike.
type Entry struct {
	Action v1alpha1.Action
	Title  string
	Lines  []Line
}

// Outline arranges the result of [Group] for people.
func Outline(changes []v1alpha1.RenderedChange) []Component {
	return mapItems(byComponent(changes), func(all []v1alpha1.RenderedChange) Component {
		c := Component{Name: all[0].Component, Parts: []Part{partOf(all[0])}}
		for _, change := range all[1:] {
			c.Parts = append(c.Parts, exception(all[0], change))
		}
		return c
	})
}

func partOf(c v1alpha1.RenderedChange) Part {
	return Part{
		Environments: c.Environments, Action: c.Action, Headline: headline(c), Record: record(c),
		Problem: c.Problem, Notes: saidOnce(c.Notes), Entries: entries(c.Objects, c.Action),
	}
}

// Summary is the headline, with what to expect below it.
func (p Part) Summary() string {
	empty := len(p.Entries)+len(p.Notes)+len(p.Without) == 0
	switch {
	case p.Relative && empty:
		return p.Headline + ", with the same changes"
	case p.Relative:
		return p.Headline + ", with these differences"
	case empty && p.Problem == "" && p.Action != v1alpha1.ActionNone:
		return p.Headline + ", and no rendered object changes"
	}
	return p.Headline
}

// Where names the environments, of which a long run is cut short.
func (p Part) Where() string { return Where(p.Environments) }

// Where names environments, of which a long run is cut short.
func Where(environments []v1alpha1.EnvironmentRef) string {
	const most = 5
	names := phrase.ListOf(mapItems(environments, func(e v1alpha1.EnvironmentRef) string {
		if cmp.Or(e.Tenant, v1alpha1.DefaultTenant) == v1alpha1.DefaultTenant {
			return e.Name
		}
		return e.Tenant + "/" + e.Name
	}), most)
	if len(environments) > most {
		return fmt.Sprintf("%d environments (%s)", len(environments), names)
	}
	return names
}

// Gravity is lowest for the part that a reviewer needs most.
func (p Part) Gravity() int {
	gravity := len(gravestFirst) + 1
	for _, note := range p.Notes {
		gravity = min(gravity, rank(note.Reason))
	}
	if p.Problem != "" {
		return -1
	}
	if p.Action == v1alpha1.ActionDelete || p.Action == v1alpha1.ActionReplace {
		return min(gravity, rank(v1alpha1.NoteClaim))
	}
	return gravity
}

// IsGrave holds for a note that speaks of a failure, or of data that may be lost.
func IsGrave(reason v1alpha1.NoteReason) bool { return rank(reason) <= rank(v1alpha1.NoteClaim) }

// NoteText is a note as one phrase.
func NoteText(note v1alpha1.Note) string {
	if note.Reason == v1alpha1.NoteRefused {
		return phrase.Clause(note.Object, "the API server refuses it", note.Message)
	}
	return phrase.Clause(note.Object, note.Message)
}

var actionWords = map[v1alpha1.Action]string{
	v1alpha1.ActionCreate: "added", v1alpha1.ActionUpdate: "changed", v1alpha1.ActionDelete: "removed",
	v1alpha1.ActionReplace: "replaced", v1alpha1.ActionNone: "unchanged",
}

func headline(c v1alpha1.RenderedChange) string {
	word := cmp.Or(actionWords[c.Action], string(c.Action))
	switch {
	case c.Problem != "":
		return "cannot be rendered"
	case c.From != "" && c.To != "" && c.From != c.To:
		return fmt.Sprintf("%s from %s to %s", word, shortVersion(c.From), shortVersion(c.To))
	case c.From != "" || c.To != "":
		return fmt.Sprintf("%s at %s", word, shortVersion(cmp.Or(c.To, c.From)))
	}
	return word
}

// shortVersion cuts the digest in a source's revision.
func shortVersion(version string) string {
	const digits = 12
	if i := strings.LastIndex(version, ":") + 1; i > 0 && len(version) > i+digits {
		return version[:i+digits]
	}
	return version
}

func record(c v1alpha1.RenderedChange) string {
	r, version := c.Record, cmp.Or(shortVersion(c.To), "This version")
	if c.From == c.To {
		version = "With its new images, it"
	}
	switch {
	case r == nil:
		return ""
	case r.Ready == 0 && r.Failed == 0:
		return version + " has run nowhere yet"
	case r.Ready == 0:
		return fmt.Sprintf("%s has failed in %s, and has been Ready in none", version, phrase.Count(r.Failed, "environment"))
	}
	text := fmt.Sprintf("%s has been Ready in %s", version, phrase.Count(r.Ready, "environment"))
	if r.MedianSeconds > 0 {
		text += ", typically after " + (time.Duration(r.MedianSeconds) * time.Second).String()
	}
	if r.Failed > 0 {
		text += fmt.Sprintf(", and has failed in %d", r.Failed)
	}
	return text
}

// many is the fewest objects of which the same is said only once.
const many = 3

func manyObjects(names []string) string {
	return fmt.Sprintf("%d objects (%s)", len(names), phrase.ListOf(names, many))
}

// saidOnce joins the notes that many objects have, unless they are grave.
func saidOnce(notes []v1alpha1.Note) (all []v1alpha1.Note) {
	holders := map[string][]string{}
	for _, note := range notes {
		if note.Object != "" && !IsGrave(note.Reason) {
			holders[note.Message] = append(holders[note.Message], note.Object)
		}
	}
	said := map[string]bool{}
	for _, note := range notes {
		if names := holders[note.Message]; len(names) < many {
			all = append(all, note)
		} else if !said[note.Message] {
			said[note.Message] = true
			note.Object = "each of " + manyObjects(names)
			all = append(all, note)
		}
	}
	return all
}

// entries shows what a new object holds, unless the whole component is new.
func entries(objects []v1alpha1.RenderedObject, ofComponent v1alpha1.Action) (all []Entry) {
	holders := map[string][]string{}
	for _, o := range objects {
		for _, f := range o.Fields {
			holders[fieldKey(f)] = append(holders[fieldKey(f)], titleOf(o))
		}
	}
	var shared []Entry
	said := map[string]bool{}
	for _, o := range objects {
		entry := Entry{Action: o.Action, Title: titleOf(o) + fateOf(o)}
		if o.Content != nil && ofComponent == v1alpha1.ActionUpdate {
			entry.Lines = contentLines(o.Content)
		}
		for _, f := range o.Fields {
			key := fieldKey(f)
			if names := holders[key]; len(names) < many {
				entry.Lines = append(entry.Lines, FieldLines(f)...)
			} else if !said[key] {
				said[key] = true
				shared = withLines(shared, manyObjects(names), FieldLines(f))
			}
		}
		if len(o.Fields) == 0 || len(entry.Lines) > 0 {
			all = append(all, entry)
		}
	}
	return append(all, shared...)
}

func withLines(entries []Entry, title string, lines []Line) []Entry {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Title == title }); i >= 0 {
		entries[i].Lines = append(entries[i].Lines, lines...)
		return entries
	}
	return append(entries, Entry{v1alpha1.ActionUpdate, title, lines})
}

func fieldKey(f v1alpha1.RenderedField) string {
	return fmt.Sprintf("%s\n%s\n%s\n%t %t", f.Path, f.From, f.To, f.Volatile, f.Masked)
}

func titleOf(o v1alpha1.RenderedObject) string {
	title := o.String()
	if o.Namespace != "" {
		title += " in " + o.Namespace
	}
	if o.Hook != "" {
		title += " (hook: " + o.Hook + ")"
	}
	return title
}

func fateOf(o v1alpha1.RenderedObject) string {
	switch {
	case o.Action == v1alpha1.ActionUpdate:
		return ""
	case o.Action == v1alpha1.ActionNone:
		return " is dropped, but stays in the cluster"
	case o.Hook != "":
		return " " + actionWords[o.Action]
	}
	return " " + string(o.Action) + "d"
}
