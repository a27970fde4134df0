package rendered

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// containersOf lists those of any kind that has a Pod template at a usual place.
func containersOf(o *object) (containers []any) {
	for _, path := range [][]string{{"spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}} {
		spec := at(o.tree, path...)
		containers = slices.Concat(containers, itemsAt(spec, "initContainers"), itemsAt(spec, "containers"))
	}
	return containers
}

func (c *comparison) noteImages(p pair) {
	old, present := containersOf(p.was), containersOf(p.is)
	name := func(container any) string { return realAt(container, "name") }
	for i, place := range match(mapItems(old, name), mapItems(present, name), c.alike) {
		before := itemAt(old, place)
		was, is := at(before, "image"), at(present[i], "image")
		if c.under("image").equal(was, is) || is == plain.Absent {
			continue
		}
		container := shownAt(hideLike(at(present[i], "name"), at(before, "name")))
		if p.was.unchecked || p.is.unchecked {
			was = hideLike(was, is)
			is = hideLike(is, was)
		}
		if was == plain.Absent {
			c.note(v1alpha1.NoteImage, p, "new container %s: %s", container, shownAt(is))
		} else {
			c.note(v1alpha1.NoteImage, p, "container %s: %s -> %s", container, shownAt(was), shownAt(is))
		}
	}
}

func (c *comparison) noteRestart(p pair) {
	isWorkload := p.is.is("apps", "Deployment") || p.is.is("apps", "StatefulSet") || p.is.is("apps", "DaemonSet")
	if !isWorkload || !c.changes(p, "spec", "template") {
		return
	}
	spec := at(p.is.tree, "spec")
	partition := []string{"updateStrategy", "rollingUpdate", "partition"}
	switch {
	case realAt(spec, "replicas") == "0", realAt(p.was.tree, "spec", "replicas") == "0":
	case realAt(spec, "paused") == "true":
		c.note(v1alpha1.NoteNoRestart, p, "its Pods stay as they are while it is paused")
	case realAt(spec, "updateStrategy", "type") == "OnDelete":
		c.note(v1alpha1.NoteNoRestart, p, "its Pods stay as they are until they are deleted, because its strategy is OnDelete")
	case realAt(spec, "strategy", "type") == "Recreate":
		c.note(v1alpha1.NoteRestart, p, "its Pods all stop before the new ones start")
	case numberAt(spec, 0, partition...) > 0:
		c.note(v1alpha1.NoteRestart, p, "its Pods restart, from number %s on", shownAt(spec, partition...))
	default:
		c.note(v1alpha1.NoteRestart, p, "its Pods restart")
	}
}

// changes reports whether a field differs to the API server, for which most that is empty is absent.
func (c *comparison) changes(p pair, path ...string) bool {
	return !c.equal(withoutEmpty(at(p.was.tree, path...)), withoutEmpty(at(p.is.tree, path...)))
}

func withoutEmpty(value any) any {
	switch v := unwrap(value).(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, field := range v {
			if field := withoutEmpty(field); field != plain.Absent {
				fields[key] = field
			}
		}
		if len(fields) > 0 {
			return fields
		}
	case []any:
		if len(v) > 0 {
			return mapItems(v, withoutEmpty)
		}
	default:
		return v
	}
	return plain.Absent
}
