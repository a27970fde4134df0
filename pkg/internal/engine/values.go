package engine

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// secretPause is the time that Flux gets to start on a changed Secret by itself.
const secretPause = 2 * time.Second

// producers lists, for each node that reads values, the other nodes that make those: as planned, or as observed.
func (plan Plan) producers(observed Observations) map[ID][]ID {
	producers := map[ID][]ID{}
	for _, reader := range plan.Nodes {
		if len(reader.ValuesFrom) == 0 {
			continue
		}
		read := func(thing string) bool { return slices.Contains(reader.ValuesFrom, thing) }
		for _, n := range plan.Nodes {
			if n.ID != reader.ID && (slices.Contains(reader.Producers, n.ID) || slices.ContainsFunc(observed[n.ID].Objects, read)) {
				producers[reader.ID] = append(producers[reader.ID], n.ID)
			}
		}
	}
	return producers
}

// following returns the plan in which each node is after its producers, except those that are after it.
func (plan Plan) following(producers map[ID][]ID) Plan {
	if len(producers) == 0 {
		return plan
	}
	g, unplaced := graph{}, map[ID]Node{}
	for _, n := range plan.Nodes {
		g[n.ID] = slices.Clone(n.After)
		unplaced[n.ID] = n
	}
	for _, n := range plan.Nodes {
		g.add(Node{ID: n.ID, After: producers[n.ID]})
	}

	var ordered []Node
	var place func(ID)
	place = func(id ID) {
		n, ok := unplaced[id]
		if !ok {
			return
		}
		delete(unplaced, id)
		n.After = g[id]
		for _, before := range n.After {
			place(before)
		}
		ordered = append(ordered, n)
	}
	for _, n := range plan.Nodes {
		place(n.ID)
	}
	plan.Nodes = ordered
	return plan
}

// hasMade reports whether what a planned node makes is in place.
func (d *decider) hasMade(id ID) bool {
	return d.observation(d.inventory[id]).Presence == Intact && d.runs(d.planned[id])
}

// reading is what an attempt at n would read now, given what the last one has read.
func (d *decider) reading(n Node, last map[ID]string) map[ID]string {
	read := map[ID]string{}
	for id, stamp := range last {
		if _, exists := d.inventory[id]; exists && !d.hasMade(id) {
			read[id] = stamp
		}
	}
	for _, id := range d.producers[n.ID] {
		if d.hasMade(id) {
			read[id] = d.stamp(n, d.inventory[id])
		}
	}
	if len(read) == 0 {
		return nil
	}
	return read
}

// stamp changes whenever what a producer has made may have.
func (d *decider) stamp(reader Node, producer Entry) string {
	written := producer.Receipt
	if !slices.Contains(reader.After, producer.ID) {
		// Two that read one another would never come to rest.
		written = ""
	}
	sum := sha256.Sum256(fmt.Appendln(nil, producer.Digest, written, d.observation(producer).SourceRevision))
	return fmt.Sprintf("%x", sum[:8])
}

// stale reports whether e's values may have changed since its last attempt, and it is to have another.
func (d *decider) stale(e Entry) bool {
	n, o := d.planned[e.ID], d.observation(e)
	if len(n.ValuesFrom) == 0 || n.isCheck() || o.Presence != Intact || o.Digest != n.Digest || o.Status == Suspended {
		return false
	}
	paused := d.in.Suspended && d.out.State.Phase != v1alpha1.PhaseProgressing
	held := d.out.State.Phase != v1alpha1.PhaseProgressing && !d.releasing()
	return !paused && !held && !maps.Equal(e.Read, d.reading(n, e.Read))
}

// withValues keeps a result from counting that came from other values than those that e is to have.
func (d *decider) withValues(e Entry, c Condition) Condition {
	pending := func(id ID) bool { return slices.Contains(e.After, id) && !d.hasMade(id) }
	switch stale := d.stale(e); {
	case stale && c.Status == Ready:
		return Condition{Status: Unready, Message: "waiting to read its values again"}
	case stale, (c.Status == Failing || c.Status == Stalled) && e.Refusal == nil && slices.ContainsFunc(d.producers[e.ID], pending):
		c.Status = Unready
	}
	return c
}

// reread has Flux read the values of a stale entry again. Its spec stays, so equal values upgrade nothing.
func (d *decider) reread(e Entry) {
	read := d.reading(e.Node, e.Read)
	if d.fluxRereads(e, read) || !d.mayStart(e.Node) {
		return
	}
	e.Revision = d.in.Revision.Number
	e.Read = read
	d.schedule(e, Retry)
	d.progress[e.ID] = Progress{StartedAt: d.in.Now, Wait: d.progress[e.ID].Wait}
}

// fluxRereads reports whether Flux may be at work on a changed Secret, which it watches.
// A request would cut that attempt short, and its hooks would run twice.
func (d *decider) fluxRereads(e Entry, read map[ID]string) bool {
	return d.progress[e.ID].WasReady && slices.ContainsFunc(d.producers[e.ID], func(id ID) bool {
		changed := d.planned[id].Kind.Traits().WatchedByFlux && read[id] != e.Read[id]
		return changed && (d.observation(e).Status == Working || !d.reached(d.progress[id].ReadyAt.Add(secretPause)))
	})
}

// WithProducers gives the named components, and those that make the values which any of these read.
func (plan Plan) WithProducers(components []string, observed Observations) []string {
	producers, all := plan.producers(observed), slices.Clone(components)
	for i := 0; i < len(all); i++ {
		var made []ID
		for _, n := range plan.Nodes {
			if n.Component == all[i] {
				made = append(made, producers[n.ID]...)
			}
		}
		for _, n := range plan.Nodes {
			if n.Component != "" && slices.Contains(made, n.ID) && !slices.Contains(all, n.Component) {
				all = append(all, n.Component)
			}
		}
	}
	return all
}
