package render

import (
	"cmp"
	"encoding/json"
	"time"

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

// read adds the sources of c, and returns the one that its release names. pin, which may be zero, has the content of their tag or version.
func (b *builder) read(c model.Component, pin v1alpha1.Pin) source {
	repository := b.repository(c, pin)
	if c.Helm == nil || c.Helm.Source.OCI != nil {
		return repository
	}
	return b.chart(c.Helm, repository, pin)
}

// addNamed names a source by its spec and its shard. It is therefore never pointed elsewhere, and whoever reads it by name reads
// exactly what was meant. A source that only changed its label would still be Ready on a shard that nobody serves.
func (b *builder) addNamed(kind, prefix string, spec any, node engine.Node) source {
	return b.addPinned(b.object(sourcev1.GroupVersion, kind, prefix, spec), v1alpha1.Pin{}, node)
}

// repository adds the Flux object that fetches c's source.
func (b *builder) repository(c model.Component, pin v1alpha1.Pin) source {
	if c.Source().HelmRepository != nil {
		// The pin is its chart's.
		pin = v1alpha1.Pin{}
	}
	node := engine.Node{Stage: engine.StageSource, After: []engine.ID{b.access[0]}}
	return b.addPinned(b.fetcher(c, c.Source().Name, interval), pin, node)
}

// fetcher starts such an object. every is its interval, unless the source has one.
func (b *builder) fetcher(c model.Component, prefix string, every time.Duration) object {
	switch s := c.Source(); {
	case s.OCI != nil:
		spec := edit(s.OCI)
		spec.Interval.Duration = cmp.Or(spec.Interval.Duration, every)
		if c.Helm != nil && spec.LayerSelector == nil {
			spec.LayerSelector = &sourcev1.OCILayerSelector{MediaType: ChartLayer, Operation: sourcev1.OCILayerCopy}
		}
		return b.object(sourcev1.GroupVersion, sourcev1.OCIRepositoryKind, prefix, spec)
	case s.Git != nil:
		spec := edit(s.Git)
		spec.Interval.Duration = cmp.Or(spec.Interval.Duration, every)
		return b.object(sourcev1.GroupVersion, sourcev1.GitRepositoryKind, prefix, spec)
	default:
		spec := edit(s.HelmRepository)
		spec.Interval.Duration = cmp.Or(spec.Interval.Duration, every)
		return b.object(sourcev1.GroupVersion, sourcev1.HelmRepositoryKind, prefix, spec)
	}
}

// chart adds the HelmChart that takes h from a Git or Helm repository.
func (b *builder) chart(h *model.Helm, repository source, pin v1alpha1.Pin) source {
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
	if reportsOwnDigest(pin.FloatingRef, h) {
		node.Reads = pin.FloatingRef
	}
	return b.addPinned(b.object(sourcev1.GroupVersion, sourcev1.HelmChartKind, h.Source.Name, spec), pin, node)
}

// never is the interval of a source that is pinned to a commit. Flux would clone all branches at each one, to no end.
// It still fetches again when source-controller starts, which is when it loses what it has.
const never = 10 * 365 * 24 * time.Hour

// addPinned adds a source that is set to its pin. The name is that of the spec as it was before, so a diff knows
// it before the pin, and a source that gets its first pin disturbs no reader. Only other content has another name.
func (b *builder) addPinned(obj object, pin v1alpha1.Pin, node engine.Node) source {
	identity := append(b.encode(obj.Spec), b.env.Shard...)
	if _, content := pin.Version(); pin.Moved {
		identity = append(identity, content...)
	}
	obj.Name = hashed(obj.Name, identity)
	switch spec := obj.Spec.(type) {
	case *sourcev1.GitRepositorySpec:
		pinGit(&obj, spec, pin)
	case *sourcev1.OCIRepositorySpec:
		pinOCI(spec, pin)
	}
	node.After = append(node.After, b.login...)
	return source{id: b.add(obj, node), kind: obj.Kind, name: obj.Name}
}

// pinGit fixes a tag to its commit, which wins over the tag in Flux.
func pinGit(obj *object, spec *sourcev1.GitRepositorySpec, pin v1alpha1.Pin) {
	_, commit := pin.Version()
	switch {
	case commit == "" && spec.Reference.Commit == "" && !pin.Exact:
		return
	case commit == "":
	case pin.ByTag || spec.Verification != nil && spec.Verification.VerifyTag():
		// Flux checks a tag's signature only where it reads the tag.
		obj.Annotations = map[string]string{v1alpha1.AnnotationCommit: commit}
	default:
		spec.Reference = &sourcev1.GitRepositoryRef{Tag: spec.Reference.Tag, Commit: commit}
	}
	// What it includes can still change.
	if len(spec.Include) == 0 {
		spec.Interval.Duration = never
	}
}

// pinOCI fixes a tag to its digest, which wins over the tag in Flux. It asks no registry for a digest that it has.
func pinOCI(spec *sourcev1.OCIRepositorySpec, pin v1alpha1.Pin) {
	if _, digest := pin.Version(); digest != "" {
		spec.Reference = &sourcev1.OCIRepositoryRef{Tag: spec.Reference.Tag, Digest: digest}
	}
}

// Commit gives the one that n has Flux fetch by its hash, and from where. It is empty for any other node.
func Commit(n engine.Node) (url, commit string) {
	var repository sourcev1.GitRepository
	if n.ID.Kind() != sourcev1.GitRepositoryKind || json.Unmarshal(n.Spec, &repository) != nil || repository.Spec.Reference == nil {
		return "", ""
	}
	return repository.Spec.URL, repository.Spec.Reference.Commit
}
