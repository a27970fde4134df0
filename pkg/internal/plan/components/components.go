// Package components says what an environment's components consist of, and which versions were delivered. It is pure.
package components

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Manifests is the type of a component whose version is only the digest of its objects.
const Manifests = "Manifests"

// Borrowed is the type of a component that another environment runs.
const Borrowed = "Borrowed"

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
	return c.Type != Borrowed && c.Type != "Secret" && c.Type != "AWS"
}

// Object is one node, as it was delivered.
type Object struct {
	ID   string
	Spec json.RawMessage
}

// Version is what tells one release of a component from another. Either part may be empty.
type Version struct {
	// Source is a chart's version, a tag, or the start of a commit or a digest.
	Source string
	// Image is the tag that values or a Kustomization give an image.
	Image string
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
	case kind == "HelmRelease":
		return "Helm"
	case kind == "Kustomization":
		return "Kustomize"
	default:
		return kind
	}
}

// spec holds the fields that give a version, of any kind of Flux object.
type spec struct {
	Version string
	Ref     struct{ Tag, Commit, Digest, Branch, SemVer string }
	Values  json.RawMessage
	Images  []struct{ NewTag, Digest string }

	PostBuild struct{ Substitute json.RawMessage }
}

// add takes in an entry, and the sources that it reads.
func (c *Component) add(e engine.Entry, inventory engine.Inventory) {
	if slices.ContainsFunc(c.Objects, func(o Object) bool { return o.ID == string(e.ID) }) {
		return
	}
	c.Objects = append(c.Objects, Object{string(e.ID), e.Spec})
	var object struct {
		Kind string
		Spec spec
	}
	// What does not fit these fields gives no version.
	_ = json.Unmarshal(e.Spec, &object)
	if e.Kind == nodekind.Object && e.Part == "" {
		s := object.Spec
		// A chart in Git has no version of its own, and Flux's "*" there means nothing.
		if object.Kind != sourcev1.HelmChartKind || s.Version == "*" {
			s.Version = ""
		}
		c.Version.Source = cmp.Or(c.Version.Source, s.Version, s.Ref.Tag,
			short(s.Ref.Commit), short(s.Ref.Digest), s.Ref.SemVer, s.Ref.Branch)
		if values := slices.Concat(s.Values, s.PostBuild.Substitute); len(values) > 0 {
			c.Values = values
			c.Version.Image = imageTag(values)
		}
		if len(s.Images) > 0 {
			c.Version.Image = cmp.Or(s.Images[0].NewTag, short(s.Images[0].Digest))
		}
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

func short(hash string) string {
	hash = hash[strings.LastIndex(hash, ":")+1:]
	return hash[:min(len(hash), 7)]
}

// imageTag looks where charts usually take one: image.tag, the end of image, and tag.
func imageTag(values json.RawMessage) string {
	var top, image map[string]json.RawMessage
	_ = json.Unmarshal(values, &top)
	_ = json.Unmarshal(top["image"], &image)
	var inName string
	if name := scalar(top["image"]); strings.Contains(name, "@") {
		inName = short(name)
	} else {
		_, inName, _ = strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	}
	return cmp.Or(scalar(image["tag"]), inName, scalar(top["tag"]))
}

func scalar(value json.RawMessage) string {
	var text string
	var number json.Number
	if json.Unmarshal(value, &text) != nil && json.Unmarshal(value, &number) == nil {
		return number.String()
	}
	return text
}
