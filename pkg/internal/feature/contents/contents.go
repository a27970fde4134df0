// Package contents works out what an environment's components run, and what a change may do to that. It is pure.
//
// Contents are observed, and never rendered. What cannot be seen stays as it was last seen.
package contents

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Contents are those of one environment. Their JSON form is stored with each revision.
type Contents struct {
	Nodes map[engine.ID]Node `json:"nodes,omitempty"`
	// Unused and Mounted are the claims that components have left. A workload still uses the latter.
	Unused  []v1alpha1.VolumeClaim `json:"unused,omitempty"`
	Mounted []v1alpha1.VolumeClaim `json:"mounted,omitempty"`
	// Renamed holds each source whose chart has another name than the one that its component runs. Flux would uninstall that.
	Renamed []engine.ID `json:"renamed,omitempty"`
}

// Node is the share of one node of the inventory.
type Node struct {
	Component string `json:"component"`
	v1alpha1.Contents
	Runs Runs `json:"runs,omitzero"`
	// Workloads are in order of name.
	Workloads []Workload `json:"workloads,omitempty"`
	// Released has its images from before somebody else set one. It is nil while nobody has.
	Released []string `json:"released,omitzero"`
}

// Releases returns the part that HelmReleases and Kustomizations have made.
func (c Contents) Releases() Contents {
	nodes := maps.Clone(c.Nodes)
	maps.DeleteFunc(nodes, func(id engine.ID, _ Node) bool { return !IsRelease(id) })
	return Contents{Nodes: nodes}
}

// Of joins the nodes of a component.
func (c Contents) Of(component string) (all v1alpha1.Contents) {
	for _, id := range c.ids() {
		if n := c.Nodes[id]; n.Component == component {
			all.Objects = append(all.Objects, n.Objects...)
			all.Hooks = append(all.Hooks, n.Hooks...)
			all.Images = append(all.Images, n.Images...)
			all.Hosts = append(all.Hosts, n.Hosts...)
			all.Claims = append(all.Claims, n.Claims...)
		}
	}
	return inOrder(all)
}

// Objects lists those of all components, each once.
func (c Contents) Objects() (objects []v1alpha1.Object) {
	for _, n := range c.Nodes {
		objects = append(objects, n.Objects...)
	}
	return distinct(objects)
}

// Claims lists those of all components, and those that they have left.
func (c Contents) Claims() []v1alpha1.VolumeClaim {
	claims := slices.Concat(c.Unused, c.Mounted)
	for _, id := range c.ids() {
		claims = append(claims, c.Nodes[id].Claims...)
	}
	return distinctClaims(claims)
}

func (c Contents) ids() []engine.ID { return slices.Sorted(maps.Keys(c.Nodes)) }

// holds reports whether a node that passes the test has the object.
func (c Contents) holds(o v1alpha1.Object, test func(engine.ID) bool) bool {
	for id, n := range c.Nodes {
		if n.has(o) && test(id) {
			return true
		}
	}
	return false
}

func (n Node) has(o v1alpha1.Object) bool {
	_, found := slices.BinarySearchFunc(n.Objects, o, compare)
	return found || o.Kind == kindClaim && slices.ContainsFunc(n.Claims, func(c v1alpha1.VolumeClaim) bool { return ObjectOf(c) == o })
}

func (n Node) definitions() []v1alpha1.Object { return ofKind(n.Objects, kindDefinition) }

func ofKind(objects []v1alpha1.Object, kind string) []v1alpha1.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o v1alpha1.Object) bool { return o.Kind != kind })
}

// ObjectOf names a claim as an object.
func ObjectOf(c v1alpha1.VolumeClaim) v1alpha1.Object {
	return v1alpha1.Object{Kind: kindClaim, Namespace: c.Namespace, Name: c.Name}
}

func inOrder(c v1alpha1.Contents) v1alpha1.Contents {
	slices.Sort(c.Images)
	slices.Sort(c.Hosts)
	return v1alpha1.Contents{
		Objects: distinct(c.Objects), Hooks: distinct(c.Hooks), Claims: distinctClaims(c.Claims),
		Images: slices.Compact(c.Images), Hosts: slices.Compact(c.Hosts),
	}
}

func distinct(objects []v1alpha1.Object) []v1alpha1.Object {
	return slices.Compact(slices.SortedFunc(slices.Values(objects), compare))
}

func distinctClaims(claims []v1alpha1.VolumeClaim) []v1alpha1.VolumeClaim {
	sorted := slices.SortedStableFunc(slices.Values(claims), func(a, b v1alpha1.VolumeClaim) int {
		return compare(ObjectOf(a), ObjectOf(b))
	})
	return slices.CompactFunc(sorted, func(a, b v1alpha1.VolumeClaim) bool { return ObjectOf(a) == ObjectOf(b) })
}

func compare(a, b v1alpha1.Object) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Group, b.Group))
}
