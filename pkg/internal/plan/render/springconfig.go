package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// SpringConfigKind is the kind whose spec is a [model.ConfigQuery].
const SpringConfigKind = "SpringConfig"

// springConfig adds the tracker that asks the server, and a Kustomization for each application of the pinned answer.
func (b *builder) springConfig(c model.Component) {
	query := c.SpringConfig.Query
	if b.pinning == nil {
		b.addPlaceholder(c, b.access[0])
		return
	}
	pin, pinned := c.Pin(b.pinning.pins)
	tracker, ok := b.pinning.trackers[query.Ref()]
	if !ok {
		tracker = b.add(b.object(ownAPI, SpringConfigKind, hashed("track-"+c.Name, b.encode(query)), query), engine.Node{
			Kind: nodekind.Config, Stage: engine.StageSource,
			After: append([]engine.ID{b.access[0]}, b.login...), Tracks: query.Ref(), Unpinned: !pinned,
		})
		b.pinning.trackers[query.Ref()] = tracker
	}
	if !pinned {
		b.addPlaceholder(c, tracker)
		return
	}
	answer := b.pinning.answers[pin.Resolved]
	if len(answer) == 0 {
		b.err = cmp.Or(b.err, fmt.Errorf("component %s: the answer %s is no longer stored; refresh the environment", c.Name, pin.Resolved))
	}
	// Only the tracker needs the credentials.
	b.login = nil
	for _, application := range slices.Sorted(maps.Keys(answer)) {
		name := partName(c.Name, application)
		obj, node := b.kustomization(c, name, c.SpringConfig.Kustomization, b.serve(name, answer[application]))
		node.Part = application
		b.makes(c, name, answer[application])
		b.run(obj, node)
	}
}

// AsksFor reports whether n is a tracker that is named after a component.
func AsksFor(n engine.Node, component string) bool {
	like := SpringConfigKind + "/" + hashed("track-"+component, nil)
	return len(n.ID) == len(like) && n.Tracker() && string(n.ID[:len(like)-suffixSize]) == like[:len(like)-suffixSize]
}

// addPlaceholder holds the place of applications that are not known yet.
// It is never released: it follows an awaited tracker, or is offline.
func (b *builder) addPlaceholder(c model.Component, after engine.ID) {
	node := b.release(c, after, kustomizev1.KustomizationKind)
	node.Kind = nodekind.Config
	b.run(b.object(ownAPI, SpringConfigKind, Shorten(c.Name), c.SpringConfig.Query), node)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// partName is no component's, for those hold no double dash.
func partName(component, application string) string {
	name := component + "--" + application
	if model.CheckName(application) == nil {
		return Shorten(name)
	}
	return hashed(component+"--"+notInName.ReplaceAllString(strings.ToLower(application), "-"), []byte(name))
}
