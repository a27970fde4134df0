package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// finding is what a check makes of a history.
type finding struct {
	// examined counts the cases that it has judged.
	examined int
	faults   []string
}

func (f *finding) fault(format string, args ...any) {
	f.faults = append(f.faults, fmt.Sprintf(format, args...))
}

// checks are pure.
var checks = []struct {
	promise, cases string
	judge          func(history) finding
}{
	{"no acknowledged write is lost", "acknowledged writes", nothingLost},
	{"no Ready was false", "Ready verdicts", readyIsTrue},
	{"no component was released early", "releases", releasedInOrder},
	{"deletion went in reverse order", "removals", removedInOrder},
	{"nothing is orphaned", "verdicts", nothingOrphaned},
	{"nothing wanted was deleted", "deleted objects", nothingWantedDeleted},
	{"everything converged", "environments", converged},
}

// nothingLost wants each read to show the last acknowledged write, or a later one of unknown outcome.
func nothingLost(h history) (f finding) {
	possible := []int{0}
	for i, w := range h.Writes {
		if w.Acknowledged {
			f.examined++
			possible = nil
		}
		if w.Wanted == nil {
			possible = append(possible, 0)
		} else {
			possible = append(possible, i+1)
		}
		if !slices.Contains(possible, w.Stored) {
			f.fault("after write %d the server had write %d, and not one of %v", i+1, w.Stored, possible)
		}
	}
	return f
}

// readyIsTrue wants each component to run its version when Ready is heard, and the branch to have that.
func readyIsTrue(h history) (f finding) {
	for _, v := range h.Verdicts {
		wanted, w := h.Writes[v.Write-1].Wanted, h.at(v.Position)
		if wanted != nil {
			f.examined++
		}
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if !w.runs(name, wanted[name]) {
				f.fault("write %d was Ready at %d, but %s did not run version %d: %+v, %+v",
					v.Write, v.Position, name, wanted[name], w[ref{release, name}], w[ref{workload, name}])
			}
			if committed := v.Branch[name+".yaml"]; h.Git && committed != wanted[name] {
				f.fault("write %d was Ready at %d, but the branch had version %d of %s, and not %d",
					v.Write, v.Position, committed, name, wanted[name])
			}
		}
	}
	return f
}

// releasedInOrder wants each new spec to be that of a write under way, whose versions of all dependencies have run.
// An environment that nobody changes has no write under way, so nothing in it may be written.
func releasedInOrder(h history) (f finding) {
	for s, before := range h.changes() {
		if old := before[s.ref]; s.Role != release || s.Deleting || old.UID == s.UID && old.Generation == s.Generation {
			continue
		}
		f.examined++
		asking := slices.DeleteFunc(h.underWay(s.Position), func(w write) bool { return w.Wanted[s.Name] != s.Version })
		cleared := func(w write) bool {
			return h.ever(w.Sent, s.Position, func(then world) bool {
				return !slices.ContainsFunc(components, func(c component) bool {
					return needs(s.Name, c.name) && !then.runs(c.name, w.Wanted[c.name])
				})
			})
		}
		if len(asking) == 0 {
			f.fault("version %d of %s was written at %d, when no write asked for it", s.Version, s.Name, s.Position)
		} else if !slices.ContainsFunc(asking, cleared) {
			f.fault("version %d of %s was released at %d, before its dependencies ran", s.Version, s.Name, s.Position)
		}
	}
	return f
}

func beginsToGo(s state, before world) bool { return s.Deleting && !before[s.ref].Deleting }

// removedInOrder wants a release to go after its dependants have gone, and the namespace and its access after all releases.
func removedInOrder(h history) (f finding) {
	for s, before := range h.changes() {
		last := s.Role == frame && !strings.HasPrefix(s.Name, syncPrefix)
		if !beginsToGo(s, before) || s.Role != release && !last {
			continue
		}
		f.examined++
		for _, c := range components {
			if _, exists := before[ref{release, c.name}]; exists && (last || needs(c.name, s.Name)) {
				f.fault("%s began to go at %d, before %s had gone", s.Name, s.Position, c.name)
			}
		}
	}
	return f
}

// nothingOrphaned wants, at each verdict, nothing in the cluster or on the branch that its write does not need.
func nothingOrphaned(h history) (f finding) {
	for _, v := range h.Verdicts {
		f.examined++
		wanted, w := h.Writes[v.Write-1].Wanted, h.at(v.Position)
		for _, s := range w {
			if !wanted.include(s.ref) || s.Role == source && !h.explains(s.Name, v.Position) {
				f.fault("write %d was done at %d, but left the %s %s", v.Write, v.Position, s.Role, s.Name)
			}
		}
		for file := range v.Branch {
			if c, owned := componentNamed(strings.TrimSuffix(file, ".yaml")); wanted == nil || owned && wanted[c.name] == 0 {
				f.fault("write %d was done at %d, but left %s on the branch", v.Write, v.Position, file)
			}
		}
	}
	slices.Sort(f.faults)
	return f
}

// explains reports whether a source is a tracker, or a release has read it by then. Such a one may be kept for a rollback.
func (h history) explains(name string, position int64) bool {
	return strings.HasPrefix(name, "track-") ||
		slices.ContainsFunc(h.States, func(s state) bool { return s.Source == name && s.Position <= position })
}

// nothingWantedDeleted wants an object to go only if a write under way does without it, and a source only if nothing reads it.
// An object cannot get a new UID without going first.
func nothingWantedDeleted(h history) (f finding) {
	for s, before := range h.changes() {
		if !beginsToGo(s, before) {
			continue
		}
		f.examined++
		spares := func(w write) bool {
			if s.Role == source {
				return !before.reads(s.Name)
			}
			return !w.Wanted.include(s.ref)
		}
		if !slices.ContainsFunc(h.underWay(s.Position), spares) {
			f.fault("the %s %s, with UID %s, was deleted at %d", s.Role, s.Name, s.UID, s.Position)
		}
	}
	return f
}

// include reports whether an object has a place in an environment of these components.
func (v versions) include(r ref) bool {
	if r.Role == frame || r.Role == source {
		return v != nil
	}
	return v[r.Name] != 0
}

// converged wants the last write to be done, and no revision to have failed: each is sound, and has time.
func converged(h history) finding {
	f := finding{examined: 1, faults: slices.Clone(h.Failures)}
	if !slices.ContainsFunc(h.Verdicts, func(v verdict) bool { return v.Write == len(h.Writes) }) {
		f.fault("write %d was never done", len(h.Writes))
	}
	return f
}
