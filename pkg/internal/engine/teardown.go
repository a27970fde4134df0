package engine

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Teardown takes the deletion of an environment one step further: it runs the
// graph backwards, and waits at each edge. It is done when the inventory is empty.
func Teardown(in Input) Decision {
	in.Revision.Plan.LeftRunning = nil
	d := newDecider(in)
	clear(d.planned)
	d.markOrphans()

	// Flux uninstalls with the environment's own access, which must last as long.
	uninstalling := d.inventory.has(func(e Entry) bool {
		o := d.in.Observed[e.ID]
		return e.Stage == StageRelease && (o.Exists() || o.Presence == Terminating)
	})
	upheld := func(e Entry) bool { return uninstalling && e.Stage == StageAccess && !e.Restricts }

	if in.Blocker == nil {
		d.removeInOrder(d.leaving)
	}
	d.repair(upheld)

	d.out.Report = Report{Health: v1alpha1.HealthUnknown, Problems: map[string]Problem{}}
	d.reportLeaving(&d.out.Report)
	for _, e := range d.inventory.Entries() {
		if e.Removing && e.Component == "" {
			d.out.Report.Notice = notice(e.ID, d.removal(e).Message)
		}
	}
	d.reportBlocker()
	return d.finish(func(e Entry) bool { return e.Removing || upheld(e) })
}

// markOrphans marks what a teardown leaves running. What only the server can feed to Flux is retained, not orphaned.
func (d *decider) markOrphans() {
	for _, e := range d.inventory.where(func(e Entry) bool { return !e.Removing }) {
		returned := slices.Contains(d.in.Returned, e.Component)
		served := slices.ContainsFunc(d.inventory.sourcesOf(e), func(source Entry) bool { return source.Kind.Traits().Served })
		if e.Component != "" && (d.in.Orphan || returned) {
			e = d.inventory[e.ID]
			e.Retain = true
			d.inventory[e.ID] = e
		}
		namespace := e.Stage == StageAccess && len(e.After) == 0
		if d.in.Orphan && (e.isRelease() && !returned && !served || e.Restricts || namespace) {
			d.orphan(e.ID)
		}
	}
}

// orphan marks an object, and the sources and access that it needs.
func (d *decider) orphan(id ID) {
	e := d.inventory[id]
	if e.Kind != nodekind.Object || e.Orphan || e.Removing {
		return
	}
	e.Orphan = true
	d.inventory[id] = e
	for _, before := range e.After {
		if d.inventory[before].Component == "" {
			d.orphan(before)
		}
	}
}
