package service

import (
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/revision"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// forgetAnswers has each config server asked again whose pinned answer is not what runs. The cluster does not
// hold the answer that does, and releasing the older one would revert it. The changes for those are then unknown.
func (p *proposal) forgetAnswers(rendered revision.Rendering) {
	for _, c := range rendered.Model.Components {
		ref, _ := c.Floating()
		if !ref.IsConfig() {
			continue
		}
		pinned := applicationObjects(rendered.Plan, c.Name)
		rest := slices.DeleteFunc(slices.Clone(p.Changes), func(change v1alpha1.ObjectChange) bool { return pinned[engine.ID(change.Object)] })
		if len(rest) < len(p.Changes) {
			p.Changes = rest
			p.forgotten = append(p.forgotten, ref)
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s does not run the answer that is stored, and gets what its config server has now", c.Name))
		}
	}
}

// applicationObjects names the releases of a component's applications, and their sources.
func applicationObjects(plan engine.Plan, component string) map[engine.ID]bool {
	objects := map[engine.ID]bool{}
	for _, n := range plan.Nodes {
		if n.Component == component && n.Part != "" {
			objects[n.ID] = true
			for _, before := range n.After {
				if before.Kind() == sourcev1.OCIRepositoryKind {
					objects[before] = true
				}
			}
		}
	}
	return objects
}

// repin gives the pins of the adopting revision, from those of the last.
func (p *proposal) repin(last []v1alpha1.Pin) []v1alpha1.Pin {
	return slices.DeleteFunc(slices.Concat(p.Pins, last), func(pin v1alpha1.Pin) bool { return slices.Contains(p.forgotten, pin.FloatingRef) })
}
