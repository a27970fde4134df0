package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// served gives what a source pulls from the server, or nil if it pulls from elsewhere. Of the source
// itself only the host is kept, because the rest follows from the objects.
func (s side) served(source engine.Node) objects {
	artifact, ok := render.ArtifactOf(source, s)
	if !ok {
		return nil
	}
	host := render.ArtifactHost(source)
	source.Digest = host
	source.Spec, _ = json.Marshal(map[string]string{"host": host}) // It is only text.
	kind := source.ID.Kind()
	found := objects{kind: source}

	set, _ := render.Served(artifact) // What cannot be read shows as absent, as in decode.
	for _, key := range slices.Sorted(maps.Keys(set)) {
		groupKind, name, _ := strings.Cut(key, "/")
		kind, _, _ := strings.Cut(groupKind, ".")
		if _, taken := found[fmt.Sprintf("%s[%q]", kind, name)]; taken {
			kind = groupKind
		}
		found[fmt.Sprintf("%s[%q]", kind, name)] = engine.Node{Kind: nodekind.Artifact, Digest: string(set[key]), Spec: set[key]}
	}
	return found
}

// placeholder reports whether n stands for applications that are not known yet. It is never written.
func placeholder(n engine.Node) bool { return n.Kind == nodekind.Config && n.Component != "" }

// await gives s the applications of before, wherever it does not know its own. They run on until it does.
func (s side) await(before side) {
	for _, pending := range slices.Collect(maps.Values(s)) {
		if !placeholder(pending) {
			continue
		}
		for _, n := range before {
			if n.Component == pending.Component && n.Part != "" {
				s.carry(n, before)
			}
		}
	}
}

// carry adds n, and what it is pulled with, unless s has its own.
func (s side) carry(n engine.Node, from side) {
	if _, ok := s[n.ID]; !ok {
		s[n.ID] = n
	}
	for _, id := range n.After {
		if next := from[id]; next.Stage == engine.StageSource || next.ID == render.LoginID {
			s.carry(next, from)
		}
	}
}

// query stands for the component of which part is one application: it is what the config server is asked.
func (s side) query(part engine.Node) engine.Node {
	query := engine.Node{ID: render.SpringConfigKind + "/", Kind: nodekind.Config, Identity: part.Identity, Retain: part.Retain}
	for _, n := range slices.SortedFunc(maps.Values(s), inOrder) {
		if render.AsksFor(n, part.Component) {
			query.Digest = n.Digest
			query.Spec = n.Spec
		}
	}
	return query
}
