package contents

import (
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Most of a revision's time is a wait for Pods. Objects are annotated and released during that wait
// where they can be, so that a release follows its dependency at once.

// idleAfter is how long Flux gets to apply a release, before anything else is asked of the API server.
const idleAfter = time.Second

// Ahead is the [Keep.Write] of objects that were annotated before their release's turn.
const Ahead = "ahead"

// idleFrom is when the revision is only waiting. It is zero if that cannot be told yet, or the revision is over.
func (d Decided) idleFrom() (from time.Time) {
	if d.Teardown || d.Decision.State.Phase != v1alpha1.PhaseProgressing || len(d.Decision.Writes) > 0 {
		return from
	}
	for id, progress := range d.Decision.State.Nodes {
		if at := progress.StartedAt.Add(idleAfter); IsRelease(id) && !progress.StartedAt.IsZero() && at.After(from) {
			from = at
		}
	}
	return from
}

func (d Decided) idle() bool {
	from := d.idleFrom()
	return !from.IsZero() && !d.Now.Before(from)
}

// Wake is when time alone gives the keeps some work. It is zero for never.
func (k Keeps) Wake(d Decided) time.Time {
	if d.idle() || len(k) == 0 && len(d.upcoming()) == 0 {
		return time.Time{}
	}
	return d.idleFrom()
}

// Early lists the writes that are not due yet, but whose objects are to be annotated now.
func (k Keeps) Early(d Decided) []engine.Entry {
	if !d.idle() {
		return nil
	}
	return slices.DeleteFunc(d.upcoming(), func(write engine.Entry) bool { return k[write.ID].Write == Ahead })
}

// Staying lists the objects that can be released now: a ready release still has them, and no other keeps them.
func (k Keeps) Staying(d Decided) (staying []Held) {
	if !d.idle() {
		return nil
	}
	keepers := map[v1alpha1.Object]int{}
	for _, keep := range k {
		for _, o := range keep.Objects {
			keepers[o]++
		}
	}
	for id, keep := range k {
		done := d.ready(id) && d.attempted(id) && d.Observed[id].Status == engine.Ready
		for _, o := range keep.Objects {
			if done && keepers[o] == 1 && o.Kind != kindClaim && d.Contents.Nodes[id].has(o) {
				staying = append(staying, Held{o, id})
			}
		}
	}
	return staying
}

// Forget takes an object that has been released out of its keep.
func (k Keeps) Forget(h Held) {
	left := slices.DeleteFunc(slices.Clone(k[h.Release].Objects), func(o v1alpha1.Object) bool { return o == h.Object })
	k[h.Release] = Keep{Objects: left, Dropped: k[h.Release].Dropped}
	if len(left) == 0 {
		delete(k, h.Release)
	}
}

// upcoming lists the upgrades that wait only for what is under way, and will then have to keep their objects.
func (d Decided) upcoming() (writes []engine.Entry) {
	waiting := func(id engine.ID) bool { return !d.ready(id) && d.Decision.State.Nodes[id].StartedAt.IsZero() }
	for _, n := range d.Plan.Nodes {
		e, runs := d.Decision.Inventory[n.ID]
		upgrade := IsRelease(n.ID) && runs && !e.Removing && e.Digest != n.Digest && e.Identity == n.Identity
		if upgrade && !slices.ContainsFunc(n.After, waiting) && d.pendingBeside(append([]engine.ID{n.ID}, n.After...)...) {
			writes = append(writes, engine.Entry{Node: n, Pending: engine.Apply})
		}
	}
	return writes
}
