package render

import (
	"cmp"
	"slices"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// trackInterval is how often Flux looks whether a reference has moved, unless its source says.
const trackInterval = time.Minute

// pinning is what a builder needs to render floating references as pins.
type pinning struct {
	pins     []v1alpha1.Pin
	answers  map[string]artifact.Answer
	trackers map[v1alpha1.FloatingRef]engine.ID
}

// sources adds what c reads, and returns the source that its release names.
func (b *builder) sources(c model.Component) source {
	ref, floats := c.Floating()
	if b.pinning == nil || !floats {
		return b.read(c, v1alpha1.Pin{})
	}
	pin, pinned := c.Pin(b.pinning.pins)
	pin.FloatingRef = ref
	// Flux cannot hold a chart of a Helm repository to a digest, so none is waited for.
	awaited := !pinned && (!ref.Exact || ref.Chart == "")
	tracker, ok := b.pinning.trackers[ref]
	if !ok && !reportsOwnDigest(ref, c.Helm) {
		tracker = b.tracker(c, engine.Node{Stage: engine.StageSource, Tracks: ref, Unpinned: awaited})
		b.pinning.trackers[ref] = tracker
	}
	if !awaited {
		return b.read(c.Pinned(b.pinning.pins), pin)
	}
	// These only hold the place of the pinned ones: nothing that follows an awaited tracker is released.
	first := len(b.nodes)
	placeholder := b.read(c, pin)
	for i := first; i < len(b.nodes); i++ {
		b.nodes[i].After = append(slices.Clip(b.nodes[i].After), tracker)
	}
	return placeholder
}

// reportsOwnDigest reports whether the HelmChart that h reads needs no tracker. With valuesFiles
// it does: Flux packs the chart anew, and so gives it another digest each time.
func reportsOwnDigest(ref v1alpha1.FloatingRef, h *model.Helm) bool {
	return ref.Exact && ref.Chart != "" && len(h.ValuesFiles) == 0
}

// tracker adds the source that follows c's floating reference. Nothing reads it.
func (b *builder) tracker(c model.Component, node engine.Node) engine.ID {
	s := c.Source()
	prefix, every := "track-"+s.Name, trackInterval
	if node.Tracks.Exact {
		// No revision waits for what it finds, and registries count requests.
		every = interval
	}
	if s.HelmRepository == nil {
		node.After = []engine.ID{b.access[0]}
		return b.addPinned(b.fetcher(c, prefix, every), v1alpha1.Pin{}, node).id
	}
	repository := b.repository(c, v1alpha1.Pin{})
	node.After = []engine.ID{repository.id}
	// It has no valuesFiles, with which Flux would add to the version.
	return b.addNamed(sourcev1.HelmChartKind, prefix, sourcev1.HelmChartSpec{
		Chart: c.Helm.Chart, Version: c.Helm.Version,
		SourceRef: sourcev1.LocalHelmChartSourceReference{Kind: repository.kind, Name: repository.name},
		Interval:  *duration(cmp.Or(s.HelmRepository.Interval.Duration, every)),
	}, node).id
}
