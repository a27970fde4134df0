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
func (s Decided) idleFrom() (from time.Time) {
	if s.Teardown || s.Decision.State.Phase != v1alpha1.PhaseProgressing || len(s.Decision.Writes) > 0 {
		return from
	}
	for id, progress := range s.Decision.State.Nodes {
		if at := progress.StartedAt.Add(idleAfter); IsRelease(id) && !progress.StartedAt.IsZero() && at.After(from) {
			from = at
		}
	}
	return from
}

func (s Decided) idle() bool {
	from := s.idleFrom()
	return !from.IsZero() && !s.Now.Before(from)
}

// Wake is when time alone gives the keeps some work. It is zero for never.
func (k Keeps) Wake(s Decided) time.Time {
	if s.idle() || len(k) == 0 && len(s.upcoming()) == 0 {
		return time.Time{}
	}
	return s.idleFrom()
}

// Early lists the writes that are not due yet, but whose objects are to be annotated now.
func (k Keeps) Early(s Decided) []engine.Entry {
	if !s.idle() {
		return nil
	}
	return slices.DeleteFunc(s.upcoming(), func(write engine.Entry) bool { return k[write.ID].Write == Ahead })
}

// Staying lists the objects that can be released now: a ready release still has them, and no other keeps them.
func (k Keeps) Staying(s Decided) (staying []Held) {
	if !s.idle() {
		return nil
	}
	keepers := map[v1alpha1.Object]int{}
	for _, keep := range k {
		for _, o := range keep.Objects {
			keepers[o]++
		}
	}
	for id, keep := range k {
		done := s.ready(id) && s.attempted(id) && s.Observed[id].Status == engine.Ready
		for _, o := range keep.Objects {
			if done && keepers[o] == 1 && o.Kind != kindClaim && s.Contents.Nodes[id].has(o) {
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
func (s Decided) upcoming() (writes []engine.Entry) {
	waiting := func(id engine.ID) bool { return !s.ready(id) && s.Decision.State.Nodes[id].StartedAt.IsZero() }
	for _, n := range s.Plan.Nodes {
		e, runs := s.Decision.Inventory[n.ID]
		upgrade := IsRelease(n.ID) && runs && !e.Removing && e.Digest != n.Digest && e.Identity == n.Identity
		if upgrade && !slices.ContainsFunc(n.After, waiting) && s.pendingBeside(append([]engine.ID{n.ID}, n.After...)...) {
			writes = append(writes, engine.Entry{Node: n, Pending: engine.Apply})
		}
	}
	return writes
}
