package model

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// edge makes a component wait for another. at is where that was asked for.
type edge struct {
	to string
	at *node
	// why explains one that is not written in dependsOn.
	why string
}

func writtenEdges(component *node) []edge {
	var edges []edge
	for _, n := range component.get("dependsOn").items() {
		edges = append(edges, edge{to: n.text(), at: n})
	}
	return edges
}

// order sorts names, dependencies first, and reports each cycle at the edge that closes it.
func (r *report) order(names []string, edges map[string][]edge) []string {
	var (
		trail []string
		taken []edge
		level = map[string]int{}
		visit func(name string)
	)
	visit = func(name string) {
		trail = append(trail, name)
		depth := 1
		for _, e := range edges[name] {
			if _, known := edges[e.to]; known && level[e.to] == 0 {
				if i := slices.Index(trail, e.to); i >= 0 {
					r.dependencyCycle(trail[i:], taken[i:], e)
					continue
				}
				taken = append(taken, e)
				visit(e.to)
				taken = taken[:len(taken)-1]
			}
			depth = max(depth, level[e.to]+1)
		}
		trail = trail[:len(trail)-1]
		level[name] = depth
	}
	names = slices.Sorted(slices.Values(names))
	for _, name := range names {
		if level[name] == 0 {
			visit(name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return level[a] - level[b] })
	return names
}

func (r *report) dependencyCycle(trail []string, taken []edge, closing edge) {
	if r.full() {
		r.add(closing.at, "")
		return
	}
	parts := []string{strings.Join(trail, " -> ") + " -> " + closing.to}
	for _, e := range append(slices.Clip(taken), closing) {
		if e.why != "" {
			parts = append(parts, e.why)
		}
	}
	r.refuse(closing.at, fault.New("dependency cycle: %s", strings.Join(parts, ", and ")).Fix("remove one of these edges"))
}

// ordered gives the enabled components their dependencies, and sorts them by those.
// Order passes through a disabled component.
func (x *resolver) ordered(enabled map[string]*Component, impliedEdges map[string][]edge) []Component {
	edges, names := map[string][]edge{}, x.layout.order
	for _, name := range names {
		edges[name] = append(writtenEdges(x.layout.components.get(name)), impliedEdges[name]...)
	}
	// A cycle of written edges is reported already.
	if len(impliedEdges) > 0 && x.layout.acyclic {
		names = x.order(names, edges)
	}
	var components []Component
	// waitFor maps a component to those that its dependents wait for: itself, or else its own dependencies.
	waitFor := map[string][]string{}
	for _, name := range names {
		var after []string
		for _, e := range edges[name] {
			after = append(after, waitFor[e.to]...)
			if len(after) > 2*maxEntries {
				after = sortedSet(after)
			}
		}
		waitFor[name] = sortedSet(after)
		if c := enabled[name]; c != nil {
			c.DependsOn = waitFor[name]
			waitFor[name] = []string{name}
			components = append(components, *c)
		}
	}
	return components
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
