package rendered

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const annotationHook = "helm.sh/hook"

var gravestFirst = []v1alpha1.NoteReason{
	v1alpha1.NoteRefused, v1alpha1.NoteImmutable, v1alpha1.NoteClaim, v1alpha1.NoteCRD, v1alpha1.NoteExists, v1alpha1.NoteImage,
	v1alpha1.NoteRestart, v1alpha1.NoteNoRestart, v1alpha1.NoteHook, v1alpha1.NoteIncomplete,
}

// rank is lowest for the gravest reason. One of a later release comes last.
func rank(reason v1alpha1.NoteReason) int {
	if i := slices.Index(gravestFirst, reason); i >= 0 {
		return i
	}
	return len(gravestFirst)
}

func (c *comparison) note(reason v1alpha1.NoteReason, p pair, format string, args ...any) {
	c.notes = append(c.notes, v1alpha1.Note{Reason: reason, Object: p.title().String(), Message: fmt.Sprintf(format, args...)})
}

func (c *comparison) addNotes() {
	for _, p := range c.pairs {
		updated := p.changed && p.was != nil && p.is != nil
		if updated {
			c.noteImages(p)
		}
		if c.alike != nil {
			continue
		}
		if p.latest().role == hook {
			c.noteHook(p)
			continue
		}
		c.noteCRD(p)
		c.noteClaims(p)
		if updated && c.does(upgrade) {
			c.noteImmutable(p)
			c.noteRestart(p)
		}
	}
}

func (c *comparison) noteRefusals(known *secrets, refusals []Refusal) {
	if len(refusals) == 0 {
		return
	}
	for _, o := range slices.Concat(c.before.objects, c.after.objects) {
		known.learnUnshown(o)
	}
	known.prepare()
	for _, r := range refusals {
		note := v1alpha1.Note{Reason: v1alpha1.NoteRefused, Message: known.message(r.Message)}
		for _, p := range c.pairs {
			if p.is != nil && r.Object != nil && p.is.raw.GetKind() == r.Object.GetKind() && p.is.raw.GetName() == r.Object.GetName() {
				note.Object = p.title().String()
			}
		}
		c.notes = append(c.notes, note)
	}
}

// hookEvents lists those at which a hook runs.
func (c *comparison) hookEvents(p pair) (events []string) {
	for _, op := range c.ops {
		if op == upgrade && c.after.Reinstalls {
			op = install
		}
		o, r, word := p.is, c.after.release, string(op)
		if op == uninstall {
			o = p.was
			r = c.before.release
			word = "delete"
		}
		if o == nil {
			continue
		}
		for event := range strings.SplitSeq(strings.ToLower(o.annotation(annotationHook)), ",") {
			event = strings.TrimSpace(event)
			isTest := (event == "test" || event == "test-success") && op != uninstall && r.runsTest(o)
			if isTest || (event == "pre-"+word || event == "post-"+word) && !r.enabled(string(op), "disableHooks") {
				events = append(events, event)
			}
		}
	}
	return events
}

func (c *comparison) noteHook(p pair) {
	events := c.hookEvents(p)
	if len(events) == 0 {
		return
	}
	c.note(v1alpha1.NoteHook, p, "runs as a %s hook", strings.Join(events, " and "))
	policy := p.latest().annotation("helm.sh/hook-delete-policy")
	if p.was != nil && p.was.isClaim() && (policy == "" || strings.Contains(policy, "before-hook-creation")) {
		c.note(v1alpha1.NoteClaim, p, "is a hook, so Helm deletes it with its data, and creates it again")
	}
}

// runsTest heeds the filters: one that excludes wins, and if any includes, the others are left out.
func (r release) runsTest(o *object) bool {
	var included, excluded []string
	for _, filter := range itemsAt(r.tree, "spec", "test", "filters") {
		if realAt(filter, "exclude") == "true" {
			excluded = append(excluded, realAt(filter, "name"))
		} else {
			included = append(included, realAt(filter, "name"))
		}
	}
	return r.enabled("test", "enable") && !slices.Contains(excluded, o.name) && (included == nil || slices.Contains(included, o.name))
}

func (c *comparison) noteCRD(p pair) {
	if !p.changed || !p.latest().isCRD() {
		return
	}
	op := c.lastOp()
	switch {
	case p.is == nil && (p.was.role == inCRDFolder || c.stays(p.was)):
		c.note(v1alpha1.NoteCRD, p, "is no longer part of the component, and stays in the cluster")
	case p.is == nil && c.does(uninstall):
		c.note(v1alpha1.NoteCRD, p, "is deleted with all its resources, unless another component or environment has some")
	case p.is == nil:
		c.note(v1alpha1.NoteCRD, p, "is deleted, and with it all its resources in the cluster")
	case c.skips(p) && p.was == nil:
		c.note(v1alpha1.NoteCRD, p, "is in the chart's crds folder, but is not created, because %s.crds is Skip", op)
	case c.skips(p):
		c.note(v1alpha1.NoteCRD, p, "changes in the chart's crds folder, but not in the cluster, unless %s.crds is CreateReplace", op)
	case p.was == nil:
		c.note(v1alpha1.NoteCRD, p, "is created")
	default:
		c.note(v1alpha1.NoteCRD, p, "changes for the whole cluster%s", lostVersions(p))
	}
}

func lostVersions(p pair) string {
	var lost []string
	for _, old := range itemsAt(p.was.tree, "spec", "versions") {
		serves := func(v any) bool { return realAt(v, "name") == realAt(old, "name") && realAt(v, "served") == "true" }
		if serves(old) && !slices.ContainsFunc(itemsAt(p.is.tree, "spec", "versions"), serves) {
			lost = append(lost, shownAt(old, "name"))
		}
	}
	if lost == nil {
		return ""
	}
	return ", and no longer serves " + strings.Join(lost, " and ")
}
