package contents

import (
	"slices"
	"strings"
)

// Runs tells a node's images apart by how long they are there to be seen.
type Runs struct {
	// Lasting are those of its Deployments, StatefulSets, DaemonSets and CronJobs.
	Lasting []string `json:"lasting,omitempty"`
	// Jobs are those of its Jobs, which may have removed themselves.
	Jobs []string `json:"jobs,omitempty"`
	// Unseen names the lasting workloads whose images are not known, as for lack of a permission.
	Unseen []string `json:"unseen,omitempty"`
}

// with adds a workload's images. A hook that no upgrade runs says nothing of the present release.
func (r Runs) with(l Live) Runs {
	switch hook := l.meta.GetAnnotations()[annotationHook]; {
	case hook == "" && l.Kind != kindJob:
		r.Lasting = union(r.Lasting, l.images())
	case hook == "", strings.Contains(hook, "upgrade"):
		r.Jobs = union(r.Jobs, l.images())
	}
	return r
}

func (s LiveState) unseen(n Node) (names []string) {
	for _, o := range n.Objects {
		if isWorkload(o) && !isJob(o) && !slices.ContainsFunc(s.Live, func(l Live) bool { return l.Object == o }) {
			names = append(names, o.String())
		}
	}
	return names
}

// Runs joins those of each component's nodes.
func (c Contents) Runs() map[string]Runs {
	all := map[string]Runs{}
	for _, n := range c.Nodes {
		others := all[n.Component]
		all[n.Component] = Runs{
			union(others.Lasting, n.Runs.Lasting), union(others.Jobs, n.Runs.Jobs), union(others.Unseen, n.Runs.Unseen),
		}
	}
	return all
}

// ChangedByHand names the components of which somebody has set an image, in no order.
func (c Contents) ChangedByHand() (components []string) {
	for _, n := range c.Nodes {
		if n.Released != nil {
			components = append(components, n.Component)
		}
	}
	return components
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
