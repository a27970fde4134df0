package engine

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Tracker reports whether n follows a floating reference.
func (n Node) Tracker() bool { return n.Tracks != v1alpha1.FloatingRef{} }

// misspelt reports whether n tracks a tag or an exact version that was never found. No fix comes through that by itself.
func (n Node) misspelt() bool { return n.Awaited && n.Tracks.Exact }

// Unpinned lists the references that must be resolved before the plan can be rendered for good.
func (plan Plan) Unpinned() []v1alpha1.FloatingRef {
	var refs []v1alpha1.FloatingRef
	for _, n := range plan.Nodes {
		if n.Awaited {
			refs = append(refs, n.Tracks)
		}
	}
	return refs
}

// Refreshing returns the inventory with a fetch due for each of Flux's trackers.
func (inv Inventory) Refreshing() Inventory {
	return inv.Retrying(func(e Entry) bool { return e.Tracker() && !e.Tracks.IsConfig() })
}

// Sighting is the outcome of a tracker's latest fetch: a revision, a problem, or neither yet.
type Sighting struct {
	Ref               v1alpha1.FloatingRef
	Revision, Problem string
}

// Pending reports whether the fetch is still under way.
func (s Sighting) Pending() bool { return s.Revision == "" && s.Problem == "" }

// sightings has one for each tracked reference. Of two trackers for one, the plan's counts.
func (p *pass) sightings() []Sighting {
	trackers := map[v1alpha1.FloatingRef]ID{}
	for _, e := range p.inv.where(func(e Entry) bool { return e.Tracker() && !e.Removing }) {
		trackers[e.Tracks] = e.ID
	}
	for _, n := range p.in.Revision.Plan.Nodes {
		if n.Tracker() {
			trackers[n.Tracks] = n.ID
		} else if _, delivered := p.delivered(n); delivered && n.Reads.Exact {
			trackers[n.Reads] = n.ID
		}
	}
	var sightings []Sighting
	for ref, id := range trackers {
		s := Sighting{Ref: ref}
		if e, ok := p.inv[id]; ok {
			s.Revision, s.Problem = p.fetched(e)
		}
		sightings = append(sightings, s)
	}
	slices.SortFunc(sightings, func(a, b Sighting) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	return sightings
}

// fetched gives the revision of a source, if that and the sources that it reads are up to date.
func (p *pass) fetched(e Entry) (revision, problem string) {
	for _, link := range append(p.inv.sourcesOf(e), e) {
		switch verdict, message := p.observed(link); verdict {
		case Ready:
		case Working:
			return "", ""
		default:
			return "", message
		}
	}
	return p.seen(e).Revision, ""
}

// sourcesOf lists the sources that e reads, directly or not, the farthest first.
func (inv Inventory) sourcesOf(e Entry) []Entry {
	var sources []Entry
	for _, id := range e.After {
		if before := inv[id]; before.Stage == StageSource {
			sources = append(append(sources, inv.sourcesOf(before)...), before)
		}
	}
	return sources
}
