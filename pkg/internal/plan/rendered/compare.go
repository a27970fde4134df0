package rendered

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// comparison is that of one component.
type comparison struct {
	before, after *side
	likeness
	pairs []pair
	// ops are what Flux does, in order. There are none if nothing changes.
	ops   []operation
	notes []v1alpha1.Note
}

func newComparison(before, after Side) *comparison {
	c := &comparison{before: newSide(before), after: newSide(after)}
	if before.Environment.Name != "" && after.Environment.Name != "" && before.Environment != after.Environment {
		c.alike = between(own{before.Environment.Name, before.Namespace}, own{after.Environment.Name, after.Namespace})
	}
	was, is := c.before.objects, c.after.objects
	matches := match(mapItems(was, (*object).id), mapItems(is, (*object).id), c.alike)
	for i, o := range is {
		c.pairs = append(c.pairs, pair{is: o})
		if matches[i] >= 0 {
			c.pairs[i].was = was[matches[i]]
		}
	}
	for _, i := range unmatched(len(was), matches) {
		c.pairs = append(c.pairs, pair{was: was[i]})
	}
	switch {
	case !before.present():
		c.ops = []operation{install}
	case !after.present():
		c.ops = []operation{uninstall}
	case after.Replaces:
		c.ops = []operation{uninstall, install}
	case otherInputs(c.before, c.after) || slices.ContainsFunc(c.pairs, c.differs):
		c.ops = []operation{upgrade}
	}
	c.anew = len(c.ops) > 0 && c.alike == nil
	for i, p := range c.pairs {
		c.pairs[i].changed = c.differs(p)
	}
	return c
}

func (c *comparison) differs(p pair) bool {
	return p.was == nil || p.is == nil || !c.equal(p.was.tree, p.is.tree)
}

func (c *comparison) does(op operation) bool { return slices.Contains(c.ops, op) }

// lastOp is the one that brings about the state after.
func (c *comparison) lastOp() operation {
	if len(c.ops) == 0 {
		return upgrade
	}
	return c.ops[len(c.ops)-1]
}

// skips reports whether Flux passes over a change in a chart's crds folder.
func (c *comparison) skips(p pair) bool {
	if p.latest().role != inCRDFolder || c.alike != nil {
		return false
	}
	creates, updates := c.after.release.appliesCRDs(c.lastOp())
	return p.is == nil || !p.is.isCRD() || !creates || !updates && p.was != nil
}

// Written lists the objects of after that Flux would create or change, and the hooks that it would run.
// They are not copies, and hide nothing.
func Written(before, after Side) []*unstructured.Unstructured {
	var written []*unstructured.Unstructured
	c := newComparison(before, after)
	for _, p := range c.pairs {
		if p.is != nil && (p.is.role == hook && len(c.hookEvents(p)) > 0 || p.is.role != hook && p.changed && !c.skips(p)) {
			written = append(written, p.is.raw)
		}
	}
	return written
}

// Compare says what becomes of a component's objects in one environment, with all secrets masked.
// Between two environments nothing is applied, so only images are pointed out.
func Compare(before, after Side, refusals []Refusal) v1alpha1.RenderedChange {
	c := newComparison(before, after)
	known := c.hideSecrets(refusals)
	change := v1alpha1.RenderedChange{
		Action: c.action(), From: before.Output.Version, To: after.Output.Version,
		Environments: []v1alpha1.EnvironmentRef{cmp.Or(after.Environment, before.Environment)},
		Namespace:    cmp.Or(after.Namespace, before.Namespace),
	}
	switch {
	case after.Output.Failure != "":
		change.Problem = c.after.failure(known)
		return change
	case before.Output.Failure != "":
		// It must not keep anyone from repairing it.
		message := "there is nothing to compare with, as the earlier state cannot be rendered: " + c.before.failure(known)
		c.notes = append(c.notes, v1alpha1.Note{Reason: v1alpha1.NoteIncomplete, Message: message})
	default:
		change.Objects = c.objects()
		c.addNotes()
	}
	c.noteRefusals(known, refusals)
	slices.SortStableFunc(c.notes, func(a, b v1alpha1.Note) int { return rank(a.Reason) - rank(b.Reason) })
	change.Notes = c.notes
	if c.alike != nil && len(change.Objects)+len(change.Notes) == 0 && change.From == change.To {
		change.Action = v1alpha1.ActionNone
	}
	return change
}

func (c *comparison) action() v1alpha1.Action {
	switch {
	case c.does(install) && c.does(uninstall):
		return v1alpha1.ActionReplace
	case c.does(install):
		return v1alpha1.ActionCreate
	case c.does(uninstall):
		return v1alpha1.ActionDelete
	case c.does(upgrade), c.after.Output.Failure != "":
		return v1alpha1.ActionUpdate
	}
	return v1alpha1.ActionNone
}

// hideSecrets hides them in every object of which anything can be shown. The detector is too slow to read the others too.
func (c *comparison) hideSecrets(refusals []Refusal) *secrets {
	known := newSecrets(c.before, c.after)
	findings := map[*object][]sensitive.Finding{}
	for _, p := range c.pairs {
		if !p.changed && p.latest().role != hook && len(refusals) == 0 && !c.does(uninstall) {
			continue
		}
		for s, o := range map[*side]*object{c.before: p.was, c.after: p.is} {
			if o != nil {
				findings[o] = s.find(o.tree)
			}
			if o != nil && !o.is("", "Secret") {
				known.learnFindings(findings[o])
			}
		}
	}
	known.prepare()
	for o, found := range findings {
		o.hideSecrets(known, found)
	}
	return known
}

func (c *comparison) objects() (objects []v1alpha1.RenderedObject) {
	for _, p := range c.pairs {
		if !p.changed || c.skips(p) || p.latest().role == hook && !c.after.present() {
			continue
		}
		o := v1alpha1.RenderedObject{Object: p.title(), Action: v1alpha1.ActionUpdate}
		if o.Namespace == c.after.Namespace && p.is != nil || o.Namespace == c.before.Namespace && p.is == nil {
			o.Namespace = ""
		}
		if p.latest().role == hook {
			o.Hook = p.shownAt("metadata", "annotations", annotationHook)
		}
		switch {
		case p.was == nil:
			o.Action = v1alpha1.ActionCreate
			o.Content = encoded(p.is.tree)
		case p.is == nil && c.stays(p.was):
			o.Action = v1alpha1.ActionNone
		case p.is == nil:
			o.Action = v1alpha1.ActionDelete
		default:
			o.Fields = c.fields(p)
		}
		if o.Action != v1alpha1.ActionUpdate || len(o.Fields) > 0 {
			objects = append(objects, o)
		}
	}
	return objects
}

// stays reports whether an object outlasts its removal from the component.
func (c *comparison) stays(o *object) bool {
	switch {
	case c.alike != nil, o.role == hook:
		return false
	case c.does(uninstall):
		return c.before.release.keeps(o, uninstall)
	}
	return o.isClaim() || c.after.release.keeps(o, upgrade)
}
