package engine

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Teardown takes the deletion of an environment one step further: it runs the
// graph backwards, and waits at each edge. It is done when the inventory is empty.
func Teardown(in Input) Decision {
	in.Revision.Plan.Left = nil
	p := begin(in)
	clear(p.planned)
	p.spare()

	// Flux uninstalls with the environment's own access, which must last as long.
	uninstalling := p.inv.has(func(e Entry) bool {
		o := p.in.Observed[e.ID]
		return e.Stage == StageRelease && (o.exists() || o.Presence == Terminating)
	})
	upheld := func(e Entry) bool { return uninstalling && e.Stage == StageAccess && !e.Restricts }

	if in.Obstacle == nil {
		p.removeInOrder(p.leaving)
	}
	p.repair(upheld)

	p.out.Report = Report{Health: v1alpha1.HealthUnknown, Components: p.leavers()}
	for _, e := range p.inv.Entries() {
		if e.Removing && e.Component == "" {
			p.out.Report.Notice = phrase.Clause(string(e.ID), p.removalMessage(e))
		}
	}
	p.reportObstacle()
	return p.finish(func(e Entry) bool { return e.Removing || upheld(e) })
}

// spare marks what a teardown leaves running. What only the server can feed to Flux is retained, not orphaned.
func (p *pass) spare() {
	for _, e := range p.inv.where(func(e Entry) bool { return !e.Removing }) {
		returned := slices.Contains(p.in.Returned, e.Component)
		served := slices.ContainsFunc(p.inv.sourcesOf(e), func(source Entry) bool { return source.Kind == KindArtifact })
		if e.Component != "" && (p.in.Orphan || returned) {
			e = p.inv[e.ID]
			e.Retain = true
			p.inv[e.ID] = e
		}
		namespace := e.Stage == StageAccess && len(e.After) == 0
		if p.in.Orphan && (e.released() && !returned && !served || e.Restricts || namespace) {
			p.orphan(e.ID)
		}
	}
}

// orphan marks an object, and the sources and access that it needs.
func (p *pass) orphan(id ID) {
	e := p.inv[id]
	if e.Kind != KindObject || e.Orphan || e.Removing {
		return
	}
	e.Orphan = true
	p.inv[id] = e
	for _, before := range e.After {
		if p.inv[before].Component == "" {
			p.orphan(before)
		}
	}
}
