package faults

import (
	"iter"
	"maps"
	"slices"
	"time"
)

// history is all that was seen of one environment. Its positions are the cluster's, which
// number every change there, so no order rests on a clock.
type history struct {
	Name string
	Git  bool
	// Writes are one user's, one after another. The first has the number 1.
	Writes   []write
	Verdicts []verdict
	// Failures are what the product said of revisions that it gave up.
	Failures []string
	States   []state
}

// write is an apply or a deletion, with its repetitions.
type write struct {
	// Wanted is nil for a deletion.
	Wanted versions
	// Sent is the position before the first attempt.
	Sent int64
	// Acknowledged is set if a command exited with 0. Otherwise the write may or may not have taken effect.
	Acknowledged bool
	// Stored is the number of the write that the server had before the next was sent, or 0 for none.
	Stored int
}

// verdict is the product's word that a write is done: its revision is Ready, or the environment has gone.
type verdict struct {
	Write    int
	Position int64
	// Branch holds the environment's files at that moment, by name, each with the version in it or 0.
	Branch map[string]int
}

// A role is what an object is to its environment.
type role string

const (
	// release is a component's HelmRelease or Kustomization.
	release role = "release"
	// workload is a component's Deployment, and part any other object that it makes.
	workload role = "workload"
	part     role = "part"
	source   role = "source"
	// frame is what lasts as long as the environment: its namespace, access, and what syncs it from the branch.
	frame role = "frame"
)

type ref struct {
	Role role
	Name string
}

// state is one version of an object.
type state struct {
	ref
	Position int64
	// Time only helps to find the place in a log.
	Time       time.Time
	UID        string
	Generation int64
	// Version is that in the spec of a release or workload, and Source is the one that a release reads.
	Version int    `json:",omitempty"`
	Source  string `json:",omitempty"`
	// Ready is true of this very generation. Deleting holds from the request to go, and Gone is the last state.
	Ready, Deleting, Gone bool `json:",omitempty"`
}

// world holds the objects that exist at some position.
type world map[ref]state

func (w world) advance(s state) {
	// Flux takes Ready back during each periodic run, which undoes nothing.
	if old := w[s.ref]; old.UID == s.UID && old.Generation == s.Generation {
		s.Ready = s.Ready || old.Ready
	}
	w[s.ref] = s
	if s.Gone {
		delete(w, s.ref)
	}
}

// runs reports whether Flux has been Ready with a component's version, and its Pods bear that out.
func (w world) runs(name string, version int) bool {
	has := func(s state) bool { return s.Version == version && s.Ready && !s.Deleting }
	return has(w[ref{release, name}]) && has(w[ref{workload, name}])
}

// reads reports whether a release reads the named source.
func (w world) reads(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w)), func(s state) bool { return s.Source == name })
}

// changes gives each state with the world just before it, which is only valid until the next.
func (h history) changes() iter.Seq2[state, world] {
	return func(yield func(state, world) bool) {
		w := world{}
		for _, s := range h.States {
			if !yield(s, w) {
				return
			}
			w.advance(s)
		}
	}
}

func (h history) at(position int64) world {
	w := world{}
	for _, s := range h.States {
		if s.Position <= position {
			w.advance(s)
		}
	}
	return w
}

// ever reports whether something held at any position from one to another.
func (h history) ever(from, to int64, holds func(world) bool) bool {
	w := h.at(from)
	for _, s := range h.States {
		if s.Position > from && s.Position <= to {
			if holds(w) {
				return true
			}
			w.advance(s)
		}
	}
	return holds(w)
}

// underWay lists the writes that can be the cause of a change: those sent before it and since the last
// verdict. A superseded one counts, because what it has set in motion may land later.
func (h history) underWay(position int64) []write {
	done := 0
	for _, v := range h.Verdicts {
		if v.Position < position {
			done = v.Write
		}
	}
	return slices.DeleteFunc(slices.Clone(h.Writes[done:]), func(w write) bool { return w.Sent >= position })
}
