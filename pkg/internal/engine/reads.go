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

// makers lists, for each node that reads values, the other nodes that make those: as planned, or as observed.
func (plan Plan) makers(observed map[ID]Observation) map[ID][]ID {
	makers := map[ID][]ID{}
	for _, reader := range plan.Nodes {
		if len(reader.ValuesFrom) == 0 {
			continue
		}
		read := func(thing string) bool { return slices.Contains(reader.ValuesFrom, thing) }
		for _, n := range plan.Nodes {
			if n.ID != reader.ID && (slices.Contains(reader.Makers, n.ID) || slices.ContainsFunc(observed[n.ID].Holds, read)) {
				makers[reader.ID] = append(makers[reader.ID], n.ID)
			}
		}
	}
	return makers
}

// following returns the plan in which each node is after its makers, except those that are after it.
func (plan Plan) following(makers map[ID][]ID) Plan {
	if len(makers) == 0 {
		return plan
	}
	g, unplaced := graph{}, map[ID]Node{}
	for _, n := range plan.Nodes {
		g[n.ID], unplaced[n.ID] = slices.Clone(n.After), n
	}
	for _, n := range plan.Nodes {
		g.add(Node{ID: n.ID, After: makers[n.ID]})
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
func (p *pass) hasMade(id ID) bool {
	e, ok := p.delivered(p.planned[id])
	if !ok || p.seen(e).Presence != Intact {
		return false
	}
	verdict, _ := p.observed(e)
	return verdict == Ready || verdict == Working && p.nodes[id].ready()
}

// reading is what an attempt at n would read now, given what the last one has read.
func (p *pass) reading(n Node, last map[ID]string) map[ID]string {
	read := map[ID]string{}
	for id, stamp := range last {
		if _, exists := p.inv[id]; exists && !p.hasMade(id) {
			read[id] = stamp
		}
	}
	for _, id := range p.makers[n.ID] {
		if p.hasMade(id) {
			read[id] = p.stamp(n, p.inv[id])
		}
	}
	if len(read) == 0 {
		return nil
	}
	return read
}

// stamp changes whenever what a maker has made may have.
func (p *pass) stamp(reader Node, maker Entry) string {
	written := maker.Receipt
	if !slices.Contains(reader.After, maker.ID) {
		// Two that read one another would never come to rest.
		written = ""
	}
	sum := sha256.Sum256(fmt.Appendln(nil, maker.Digest, written, p.seen(maker).Revision))
	return fmt.Sprintf("%x", sum[:8])
}

// stale reports whether e's values may have changed since its last attempt, and it is to have another.
func (p *pass) stale(e Entry) bool {
	n, o := p.planned[e.ID], p.seen(e)
	if len(n.ValuesFrom) == 0 || o.Presence != Intact || o.Digest != n.Digest || o.Verdict == Suspended {
		return false
	}
	paused := p.in.Suspended && p.out.State.Phase != v1alpha1.PhaseProgressing
	held := p.out.State.Phase != v1alpha1.PhaseProgressing && !p.releasing()
	return !paused && !held && !maps.Equal(e.Read, p.reading(n, e.Read))
}

// withValues keeps a result from counting that came from other values than those that e is to have.
func (p *pass) withValues(e Entry, verdict Verdict, message string) (Verdict, string) {
	pending := func(id ID) bool { return slices.Contains(e.After, id) && !p.hasMade(id) }
	switch stale := p.stale(e); {
	case stale && verdict == Ready:
		return Unready, "waiting to read its values again"
	case stale, (verdict == Failing || verdict == Stalled) && e.Refusal == nil && slices.ContainsFunc(p.makers[e.ID], pending):
		return Unready, message
	}
	return verdict, message
}

// reread has Flux read the values of a stale entry again. Its spec stays, so equal values upgrade nothing.
func (p *pass) reread(e Entry) {
	read := p.reading(e.Node, e.Read)
	if p.fluxRereads(e, read) || !p.mayStart(e.Node) {
		return
	}
	e.Revision, e.Read = p.in.Revision.Number, read
	p.write(e, Retry)
	p.nodes[e.ID] = Progress{StartedAt: p.in.Now, Wait: p.nodes[e.ID].Wait}
}

// fluxRereads reports whether Flux may be at work on a changed Secret, which it watches.
// A request would cut that attempt short, and its hooks would run twice.
func (p *pass) fluxRereads(e Entry, read map[ID]string) bool {
	return p.nodes[e.ID].WasReady && slices.ContainsFunc(p.makers[e.ID], func(id ID) bool {
		changed := p.planned[id].Kind == KindSecret && read[id] != e.Read[id]
		return changed && (p.seen(e).Verdict == Working || !p.reached(p.nodes[id].ReadyAt.Add(secretPause)))
	})
}

// WithMakers gives the named components, and those that make the values which any of these read.
func (plan Plan) WithMakers(components []string, observed map[ID]Observation) []string {
	makers, all := plan.makers(observed), slices.Clone(components)
	for i := 0; i < len(all); i++ {
		var made []ID
		for _, n := range plan.Nodes {
			if n.Component == all[i] {
				made = append(made, makers[n.ID]...)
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
