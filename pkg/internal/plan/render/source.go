package render

import (
	"cmp"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// ChartLayer is the media type of the layer that holds a chart in an OCI artifact.
const ChartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// source is a Flux source that has been added to the plan.
type source struct {
	id         engine.ID
	kind, name string
}

// read adds the sources of c. pin, which may be zero, has the content of their tag or version.
func (b *builder) read(c model.Component, pin v1alpha1.Pin) source {
	if c.Helm != nil {
		return b.chart(c.Helm, pin)
	}
	return b.repository(c.Source(), pin)
}

// addNamed names a source by its spec and its shard. It is therefore never pointed elsewhere, and whoever reads it by name reads
// exactly what was meant. A source that only changed its label would still be Ready on a shard that nobody serves.
func (b *builder) addNamed(kind, prefix string, spec any, node engine.Node) source {
	return b.addHeld(b.object(sourcev1.GroupVersion, kind, prefix, spec), v1alpha1.Pin{}, node, holdNothing)
}

// repository adds the Flux object that fetches s.
func (b *builder) repository(s model.Source, pin v1alpha1.Pin) source {
	node := engine.Node{Stage: engine.StageSource, After: []engine.ID{b.access[0]}}
	switch {
	case s.OCI != nil:
		spec := edit(s.OCI)
		defaultInterval(&spec.Interval)
		return b.addHeld(b.object(sourcev1.GroupVersion, sourcev1.OCIRepositoryKind, s.Name, spec), pin, node, holdOCI)
	case s.Git != nil:
		spec := edit(s.Git)
		defaultInterval(&spec.Interval)
		return b.addHeld(b.object(sourcev1.GroupVersion, sourcev1.GitRepositoryKind, s.Name, spec), pin, node, holdGit)
	default:
		spec := edit(s.HelmRepository)
		defaultInterval(&spec.Interval)
		return b.addNamed(sourcev1.HelmRepositoryKind, s.Name, spec, node)
	}
}

func selectChart(spec *sourcev1.OCIRepositorySpec) {
	spec.LayerSelector = cmp.Or(spec.LayerSelector, &sourcev1.OCILayerSelector{MediaType: ChartLayer, Operation: sourcev1.OCILayerCopy})
}

// chart adds the sources of h, and returns the one whose artifact is the chart.
func (b *builder) chart(h *model.Helm, pin v1alpha1.Pin) source {
	if s := h.Source; s.OCI != nil {
		s.OCI = edit(s.OCI)
		selectChart(s.OCI)
		return b.repository(s, pin)
	}
	repository := b.repository(h.Source, pin)
	spec := sourcev1.HelmChartSpec{
		Chart:       h.Chart,
		Version:     h.Version,
		ValuesFiles: h.ValuesFiles,
		SourceRef:   sourcev1.LocalHelmChartSourceReference{Kind: repository.kind, Name: repository.name},
		Interval:    *duration(interval),
	}
	if h.Source.Git != nil {
		// In Git a chart changes with the commit, whether or not its version does.
		spec.ReconcileStrategy = sourcev1.ReconcileStrategyRevision
	}
	node := engine.Node{Stage: engine.StageSource, After: []engine.ID{repository.id}}
	if tellsItsContent(pin.FloatingRef, h) {
		node.Reads = pin.FloatingRef
	}
	return b.addHeld(b.object(sourcev1.GroupVersion, sourcev1.HelmChartKind, h.Source.Name, spec), pin, node, holdNothing)
}
