package engine

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Tracker reports whether n follows a floating reference.
func (n Node) Tracker() bool { return n.Tracks != v1alpha1.FloatingRef{} }

// misspelt reports whether n tracks a tag or an exact version that was never found. No fix comes through that by itself.
func (n Node) misspelt() bool { return n.Unpinned && n.Tracks.Exact }

// Unpinned lists the references that must be resolved before the plan can be rendered for good.
func (plan Plan) Unpinned() (refs []v1alpha1.FloatingRef) {
	for _, n := range plan.Nodes {
		if n.Unpinned {
			refs = append(refs, n.Tracks)
		}
	}
	return refs
}

// Refreshing returns the inventory with a fetch due for each of Flux's trackers.
func (inv Inventory) Refreshing() Inventory {
	return inv.Retrying(func(e Entry) bool { return e.Tracker() && e.Kind == nodekind.Object })
}

// Fetch is the outcome of a tracker's latest fetch: a revision, a problem, or neither yet.
type Fetch struct {
	Ref                     v1alpha1.FloatingRef
	SourceRevision, Problem string
}

// Pending reports whether the fetch is still under way.
func (f Fetch) Pending() bool { return f.SourceRevision == "" && f.Problem == "" }

// fetches has one for each tracked reference. Of two trackers for one, the plan's counts.
func (d *decider) fetches() []Fetch {
	trackers := map[v1alpha1.FloatingRef]ID{}
	for _, e := range d.inventory.where(func(e Entry) bool { return e.Tracker() && !e.Removing }) {
		trackers[e.Tracks] = e.ID
	}
	for _, n := range d.in.Revision.Plan.Nodes {
		if n.Tracker() {
			trackers[n.Tracks] = n.ID
		} else if _, delivered := d.delivered(n); delivered && n.Reads.Exact {
			trackers[n.Reads] = n.ID
		}
	}
	var fetches []Fetch
	for ref, id := range trackers {
		s := Fetch{Ref: ref}
		if e, ok := d.inventory[id]; ok {
			s.SourceRevision, s.Problem = d.fetched(e)
		}
		fetches = append(fetches, s)
	}
	slices.SortFunc(fetches, func(a, b Fetch) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	return fetches
}

// fetched gives the revision of a source, if that and the sources that it reads are up to date.
func (d *decider) fetched(e Entry) (revision, problem string) {
	for _, link := range append(d.inventory.sourcesOf(e), e) {
		switch c := d.observedCondition(link); c.Status {
		case Ready:
		case Working:
			return "", ""
		default:
			return "", c.Message
		}
	}
	return d.observation(e).SourceRevision, ""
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
