// Package components says what an environment's components consist of, and which versions were delivered. It is pure.
package components

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Manifests is the type of a component of plain objects, which has no version.
const Manifests = "Manifests"

// Borrowed is the type of a component that another environment runs.
const Borrowed = "Borrowed"

// The types of checks.
const (
	jobCheck    = "Job check"
	metricCheck = "Metric check"
)

// Component is one of a plan's, or one that has yet to be removed.
type Component struct {
	Name string
	// Type is such as Helm or Kustomize.
	Type      string
	DependsOn []string
	// Delivered is false until it is first released. Only then has it a Version, Objects and Values.
	Delivered bool
	Version   Version
	// Objects are its own, and then the sources that those read.
	Objects []Object
	// Values are a chart's, or a folder's variables.
	Values json.RawMessage
}

// RunsPods reports whether a component of its type can have Pods.
func (c Component) RunsPods() bool {
	return c.Type != Borrowed && c.Type != "Secret" && c.Type != "AWS" && c.Type != metricCheck
}

// Object is one node, as it was delivered.
type Object struct {
	ID   string
	Spec json.RawMessage
}

// Version is what tells one release of a component from another. Either part may be empty.
type Version struct {
	// Source is the version of its [Source].
	Source string
	// Images are those that have been seen to run. A plan does not tell them, so [Of] leaves them empty.
	Images []string
}

// Tags lists the versions of the images, each once.
func (v Version) Tags() (tags []string) {
	for _, image := range v.Images {
		if tag := imageref.Parse(image).Version(); !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Of lists the components in the order of release.
func Of(plan engine.Plan, inventory engine.Inventory) (components []Component) {
	nodes := slices.Clone(plan.Nodes)
	owners := map[engine.ID]string{}
	for _, n := range nodes {
		owners[n.ID] = n.Component
	}
	for _, e := range inventory.Entries() {
		if _, planned := owners[e.ID]; !planned {
			nodes = append(nodes, e.Node)
		}
	}
	index := map[string]int{}
	for _, n := range nodes {
		if n.Component == "" {
			continue
		}
		if _, known := index[n.Component]; !known {
			index[n.Component] = len(components)
			components = append(components, Component{Name: n.Component, Type: typeOf(n)})
		}
		c := &components[index[n.Component]]
		for _, id := range n.After {
			if before := owners[id]; before != "" && before != c.Name && !slices.Contains(c.DependsOn, before) {
				c.DependsOn = append(c.DependsOn, before)
			}
		}
		if e, ok := inventory[n.ID]; ok {
			c.Delivered = true
			c.add(e, inventory)
		}
	}
	return components
}

// typeOf goes by the node, because a stored plan does not name types. One without a case is called after its object's kind.
func typeOf(n engine.Node) string {
	switch kind := n.ID.Kind(); {
	case n.Identity == engine.IdentityAlias:
		return Borrowed
	case n.Part != "", n.Kind == nodekind.Config:
		return "Spring"
	case n.Kind == nodekind.Secret:
		return "Secret"
	case n.Kind == nodekind.CloudFormation:
		return "AWS"
	case kind == render.JobCheckKind:
		return jobCheck
	case kind == render.MetricCheckKind:
		return metricCheck
	case kind == "HelmRelease":
		return "Helm"
	case kind == "Kustomization":
		return "Kustomize"
	default:
		return kind
	}
}

// add takes in an entry, and the sources that it reads.
func (c *Component) add(e engine.Entry, inventory engine.Inventory) {
	if slices.ContainsFunc(c.Objects, func(o Object) bool { return o.ID == string(e.ID) }) {
		return
	}
	c.Objects = append(c.Objects, Object{string(e.ID), e.Spec})
	if e.Kind == nodekind.Object && e.Part == "" && e.Stage == engine.StageRelease {
		var object struct {
			Spec struct {
				Values    json.RawMessage
				PostBuild struct{ Substitute json.RawMessage }
			}
		}
		_ = json.Unmarshal(e.Spec, &object) // What does not fit these fields has no values.
		if values := slices.Concat(object.Spec.Values, object.Spec.PostBuild.Substitute); len(values) > 0 {
			c.Values = values
		}
		c.Version.Source = cmp.Or(c.Version.Source, SourceOf(e.Node, inventory).Version)
	}
	for _, id := range e.After {
		if before := inventory[id]; before.Stage == engine.StageSource && !before.Tracker() {
			if before.Kind == nodekind.Artifact && c.Type == "Kustomize" {
				c.Type = Manifests
			}
			c.add(before, inventory)
		}
	}
}
