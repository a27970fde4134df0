package components

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
)

// Source is what a release is made from. It is zero for plain objects, whose digest differs with every name in them.
type Source struct {
	// Origin stands for the repository, and the chart or folder in it. It is a digest, because a URL can hold a password.
	Origin string `json:"origin,omitempty"`
	// Version is a chart's version, a tag, or the start of a commit or a digest.
	Version string `json:"version,omitempty"`
}

// PlannedSource gives that of a component as a plan has it.
func PlannedSource(plan engine.Plan, component string) Source {
	inventory := engine.Inventory{}
	for _, n := range plan.Nodes {
		inventory[n.ID] = engine.Entry{Node: n}
	}
	i := slices.IndexFunc(plan.Nodes, func(n engine.Node) bool { return n.Component == component })
	if i < 0 {
		return Source{}
	}
	return SourceOf(plan.Nodes[i], inventory)
}

// SourceOf follows a release to the sources that it reads.
func SourceOf(release engine.Node, inventory engine.Inventory) (source Source) {
	var place []string
	if release.ID.Kind() == kustomizev1.KustomizationKind {
		place = append(place, sourceSpecOf(release).Path)
	}
	for n, ok := readBy(release, inventory); ok; n, ok = readBy(n, inventory) {
		if n.Kind == nodekind.Artifact {
			return Source{}
		}
		s := sourceSpecOf(n)
		// A chart in Git has no version of its own, and Flux's "*" there means nothing.
		if n.ID.Kind() != sourcev1.HelmChartKind || s.Version == "*" {
			s.Version = ""
		}
		place = append(place, s.Chart, s.URL)
		source.Version = cmp.Or(source.Version, s.Version, s.Ref.Tag,
			imageref.Short(s.Ref.Commit), imageref.Short(s.Ref.Digest), s.Ref.SemVer, s.Ref.Branch)
	}
	if source.Version != "" {
		source.Origin = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, place)))
	}
	return source
}

// readBy gives the source that n reads.
func readBy(n engine.Node, inventory engine.Inventory) (engine.Node, bool) {
	for _, id := range n.After {
		if before := inventory[id]; before.Stage == engine.StageSource && !before.Tracker() {
			return before.Node, true
		}
	}
	return engine.Node{}, false
}

// sourceSpec holds the fields that give a source, of any kind of Flux object.
type sourceSpec struct {
	URL, Chart, Path, Version string
	Ref                       struct{ Tag, Commit, Digest, Branch, SemVer string }
}

func sourceSpecOf(n engine.Node) sourceSpec {
	var object struct{ Spec sourceSpec }
	_ = json.Unmarshal(n.Spec, &object) // What does not fit these fields gives no version.
	return object.Spec
}
