package diff

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Sourced is a HelmRelease or Kustomization with what it reads. It is zero for one that is absent.
type Sourced struct {
	engine.Node
	// Sources are its repository, and then any HelmChart. Where the server serves its objects, there are none.
	Sources []engine.Node
	Served  artifact.Set
}

// Exists reports whether r is there.
func (r Sourced) Exists() bool { return r.ID != "" }

// Pair is one component, or one of its applications, on both sides of a diff.
type Pair struct {
	Name string
	// Action is none if the diff does not list it.
	Action        v1alpha1.Action
	Before, After Sourced
}

// Pairs lists the releases of the nodes that d has compared, each after those that it depends on.
// One that goes and leaves its workloads changes nothing, and so is left out.
func Pairs(d v1alpha1.Diff, before, after []engine.Node) []Pair {
	was, is := sideOf(engine.Plan{Nodes: before}), sideOf(engine.Plan{Nodes: after})
	is.await(was)
	wasNamed, isNamed := was.releases(), is.releases()
	var pairs []Pair
	for _, n := range slices.Concat(after, slices.SortedFunc(slices.Values(before), inOrder)) {
		name := unit{n.Component, n.Part}.name()
		pair := Pair{Name: name, Action: v1alpha1.ActionNone, Before: wasNamed[name], After: isNamed[name]}
		delete(wasNamed, name)
		delete(isNamed, name)
		i := slices.IndexFunc(d.Components, func(c v1alpha1.Change) bool { return c.Name == name })
		switch {
		case !pair.Before.Exists() && !pair.After.Exists(), i >= 0 && d.Components[i].Retained:
			continue
		case i >= 0:
			pair.Action = d.Components[i].Action
		case !pair.Before.Exists() || !pair.After.Exists():
			// It is left running.
			continue
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// Named gives the release of a component, or of one of its applications, among nodes.
func Named(nodes []engine.Node, name string) Sourced {
	return sideOf(engine.Plan{Nodes: nodes}).releases()[name]
}

func (s side) releases() map[string]Sourced {
	all := map[string]Sourced{}
	for _, n := range s {
		if kind := n.ID.Kind(); kind != helmv2.HelmReleaseKind && kind != kustomizev1.KustomizationKind || n.Component == "" {
			continue
		}
		r := Sourced{Node: n, Sources: s.sources(n)}
		if len(r.Sources) > 0 {
			if served, ok := render.ArtifactOf(r.Sources[0], s); ok {
				r.Sources = nil
				r.Served, _ = render.Served(served) // What cannot be read shows as absent, as in decode.
			}
		}
		all[unit{n.Component, n.Part}.name()] = r
	}
	return all
}

// sources gives the source that n reads, after those that this reads in turn.
func (s side) sources(n engine.Node) []engine.Node {
	for _, id := range n.After {
		if source := s[id]; source.Stage == engine.StageSource && source.Kind == nodekind.Object && !source.Tracker() {
			return append(s.sources(source), source)
		}
	}
	return nil
}

// Repository stands for where r is fetched from and with which login, whatever the version. It is empty if Flux fetches nothing.
func (r Sourced) Repository() string {
	if len(r.Sources) == 0 {
		return ""
	}
	spec, _ := plain.Field(plain.Decode(r.Sources[0].Spec), "spec").(map[string]any)
	delete(spec, "ref")
	delete(spec, "interval")
	return r.Sources[0].ID.Kind() + string(plain.Encode(spec))
}
