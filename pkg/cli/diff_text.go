package cli

import (
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

var actionWords = map[v1alpha1.Action]struct {
	sign, word string
	ink        ink
}{
	v1alpha1.ActionCreate:  {"+", "added", inkGreen},
	v1alpha1.ActionUpdate:  {"~", "changed", inkYellow},
	v1alpha1.ActionDelete:  {"-", "removed", inkRed},
	v1alpha1.ActionReplace: {"!", "replaced: uninstalled first", inkRed},
}

// diffText writes diffs for people.
type diffText struct{ painter }

func (c *console) diffText(when string) diffText { return diffText{c.painter(when)} }

func (c *console) showDiffs(diffs []v1alpha1.Diff) {
	text := c.diffText(colourAuto)
	for _, d := range diffs {
		text.diff(d)
	}
}

// preview leaves out the documents that stay as they are.
func (t diffText) preview(p v1alpha1.Preview) {
	if !differs(p) {
		t.line("", "Nothing would change.")
	}
	for _, document := range p.Documents {
		if document.Action == v1alpha1.ActionNone {
			continue
		}
		t.line("", "%s", applied(document, "would be "))
		if document.ManagedBy == v1alpha1.ManagerKubernetes {
			t.line("", "  its Kubernetes resource manages it, so apply needs --take-over")
		}
	}
	for _, env := range p.Overrides {
		t.line(inkYellow, "Environment %s differs from its document, and would go on doing so:", qualified(env.Tenant, env.Name))
		for _, f := range env.Fields {
			t.line(inkYellow, "  %s", describeOverridden(f))
		}
		t.line("", "  To drop these, run: %s --all", phrase.Command(env.Tenant, "unset", env.Name))
	}
	for _, env := range p.SetAside {
		t.line(inkYellow, "Environment %s does not run what %s has set aside:", qualified(env.Tenant, env.Name), setAsideBy(env.Fields))
		for _, f := range env.Fields {
			t.line(inkYellow, "  %s, from revision %d", f, f.Revision)
		}
		t.line("", "  This diff leaves that out. To keep it out, give retry or resume the flag --keep-aside.")
	}
	if len(p.Rendered) > 0 {
		t.diffs(p.Diffs)
	} else {
		for _, d := range p.Diffs {
			t.diff(d)
		}
	}
	t.rendered(p.Rendered)
}

func setAsideBy(fields []v1alpha1.SetAside) string {
	if slices.ContainsFunc(fields, func(f v1alpha1.SetAside) bool { return f.Rejected }) {
		return "a rejection or a rollback"
	}
	return "a rollback"
}

func describeOverridden(f v1alpha1.OverriddenField) string {
	written := "does not set it"
	if f.Written != nil {
		written = "says " + string(f.Written)
	}
	return fmt.Sprintf("%s is %s, from %s by %s; the document %s", f.Field(), f.Value, f.Cause, f.By, written)
}

// diffs shows equal ones once, and the commonest first.
func (t diffText) diffs(all []v1alpha1.Diff) {
	for _, group := range equalDiffs(all) {
		t.titled(rendered.Where(group.environments), group.Diff)
	}
}

func (t diffText) comparison(c v1alpha1.Comparison) {
	switch changes := slices.Concat(c.Namespace, c.Components); {
	case c.Other == "":
		t.diff(c.Diff)
	case len(changes) == 0:
		t.line("", "Flux is given the same for %s and %s.", qualified(c.Tenant, c.Environment), c.Other)
	default:
		t.line("", "From %s to %s:", qualified(c.Tenant, c.Environment), c.Other)
		for _, change := range changes {
			t.change(change)
		}
	}
	t.rendered(c.Rendered)
}

func (t diffText) diff(d v1alpha1.Diff) { t.titled(qualified(d.Tenant, d.Environment), d) }

func (t diffText) titled(title string, d v1alpha1.Diff) {
	if d.Suspended {
		title += ", once it is resumed"
	}
	switch {
	case d.Problem != "":
		t.line(inkRed, "%s: cannot be rendered, and would fail: %s", title, hang(d.Problem, "  "))
	case len(d.Objects) == 0:
		t.line("", "%s: no object changes", title)
	default:
		t.line("", "%s: %s to write or delete", title, phrase.Count(len(d.Objects), "object"))
	}
	changes := slices.Concat(d.Namespace, d.Components)
	for _, change := range changes {
		t.change(change)
	}
	if len(changes) == 0 {
		// These are sources that no component reads, such as trackers.
		for _, object := range d.Objects {
			t.change(v1alpha1.Change{Name: object.Object, Action: object.Action})
		}
	}
	for _, loss := range d.Losses {
		t.line(inkRed, "  needs --allow-replace: %s", loss)
	}
	for _, ref := range d.Unresolved {
		t.line("", "  %s is pinned when it is released", ref)
	}
}

func (t diffText) change(change v1alpha1.Change) {
	words := actionWords[change.Action]
	if change.Retained {
		words.word += ", but its workloads stay"
	}
	t.line(words.ink, "  %s %s %s", words.sign, change.Name, words.word)
	if change.Action == v1alpha1.ActionDelete {
		return
	}
	for _, f := range change.Fields {
		switch {
		case f.From == nil:
			t.line(inkGreen, "      + %s: %s", f.Path, f.To)
		case f.To == nil:
			t.line(inkRed, "      - %s: %s", f.Path, f.From)
		default:
			t.line(inkYellow, "      ~ %s: %s -> %s", f.Path, f.From, f.To)
		}
	}
}

func (t diffText) line(colour ink, format string, args ...any) {
	_, _ = fmt.Fprintln(t.out, t.paint(colour, printable(fmt.Sprintf(format, args...))))
}
