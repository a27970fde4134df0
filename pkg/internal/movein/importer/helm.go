package importer

import (
	"cmp"
	"path"
	"reflect"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func (s *stage) helmRelease(o *Object) (*component, *obstacle) {
	var spec helmv2.HelmReleaseSpec
	if blocked := s.decodeConsumer(o, &spec); blocked != nil {
		return nil, blocked
	}
	c := &component{from: o, typ: typeHelm, body: fields{}, makes: o.releaseName()}
	if blocked := s.chart(c, spec); blocked != nil {
		return nil, blocked
	}
	if spec.Timeout != nil {
		c.timeout = spec.Timeout.Duration
	}
	// stackbridge makes the namespace, and Helm would be forbidden to.
	release := fluxFields(spec, "chart", "chartRef", "dependsOn", "install.createNamespace", "releaseName", "serviceAccountName",
		"storageNamespace", "suspend", "targetNamespace", "timeout", "values")
	c.body.set("values", tree(spec.Values)).set("release", release)
	c.refer(o, release, "valuesFrom")
	return c, nil
}

func (s *stage) chart(c *component, spec helmv2.HelmReleaseSpec) *obstacle {
	o := c.from
	if (spec.Chart == nil) == (spec.ChartRef == nil) {
		return o.obstacle("spec", "needs one of chart and chartRef; if it is a patch, import the built overlay")
	}
	if spec.Chart != nil {
		chart, ref := spec.Chart.Spec, spec.Chart.Spec.SourceRef
		if len(fluxFields(spec.Chart, "spec")) > 0 {
			s.drop(o, "spec.chart.metadata", "stackbridge makes the HelmChart, with labels of its own; remove what relies on these")
		}
		template := sourcev1.HelmChartSpec{
			Chart: chart.Chart, Version: chart.Version, ReconcileStrategy: chart.ReconcileStrategy,
			ValuesFiles: chart.ValuesFiles, IgnoreMissingValuesFiles: chart.IgnoreMissingValuesFiles,
		}
		if chart.Verify != nil {
			template.Verify = &sourcev1.HelmChartVerification{}
		}
		return s.repositoryChart(c, o, "spec.chart.spec", template, key{ref.Kind, cmp.Or(ref.Namespace, o.Namespace), ref.Name})
	}
	ref := key{spec.ChartRef.Kind, cmp.Or(spec.ChartRef.Namespace, o.Namespace), spec.ChartRef.Name}
	named, blocked := s.lookUp(o, "spec.chartRef", ref, sourcev1.OCIRepositoryKind, sourcev1.HelmChartKind)
	if blocked != nil {
		return blocked
	}
	if named.Kind == sourcev1.OCIRepositoryKind {
		return s.ociChart(c, named)
	}
	var chart sourcev1.HelmChartSpec
	if blocked := named.decode(&chart); blocked != nil {
		return blocked
	}
	return s.repositoryChart(c, named, "spec", chart, key{chart.SourceRef.Kind, named.Namespace, chart.SourceRef.Name})
}

// repositoryChart carries a HelmChart's spec, which o has at field.
func (s *stage) repositoryChart(c *component, o *Object, field string, chart sourcev1.HelmChartSpec, ref key) *obstacle {
	repository, blocked := s.lookUp(o, field+".sourceRef", ref, sourcev1.HelmRepositoryKind, sourcev1.GitRepositoryKind)
	if blocked == nil {
		blocked = s.readFrom(c, repository)
	}
	if blocked != nil {
		return blocked
	}
	c.body.set("chart", chart.Chart).set("valuesFiles", chart.ValuesFiles)
	if ref.Kind == sourcev1.HelmRepositoryKind {
		c.body["version"] = cmp.Or(chart.Version, "*")
	} else if chart.ReconcileStrategy != sourcev1.ReconcileStrategyRevision {
		s.warn(o, field+".reconcileStrategy", "becomes Revision, so the commit is appended to the chart's version. "+
			"That restarts Pods which carry the version in a label; take it out of their labels first")
	}
	if len(chart.ValuesFiles) > 0 {
		s.warn(o, field+".valuesFiles",
			"makes Flux append the HelmChart's generation to the chart's version, and the takeover starts that again at 1. "+
				"If it is higher now, that restarts Pods which carry the version in a label; take it out of their labels first")
	}
	if chart.IgnoreMissingValuesFiles {
		s.drop(o, field+".ignoreMissingValuesFiles", "a missing file will fail the component; remove such files from valuesFiles")
	}
	if chart.Verify != nil {
		s.drop(o, field+".verify",
			"the chart's signature will not be checked; to keep that, change to an oci source with spec.verify after the takeover")
	}
	return nil
}

// ociChart moves the chart's name and version to the component, so that the charts of a registry share a source.
func (s *stage) ociChart(c *component, repository *Object) *obstacle {
	if blocked := s.readFrom(c, repository); blocked != nil {
		return blocked
	}
	from := c.source
	url, _ := from.body["url"].(string)
	if folder, chart := path.Split(strings.TrimRight(url, "/")); chart != "" && strings.Count(folder, "/") > 2 {
		from.body["url"] = strings.TrimSuffix(folder, "/")
		c.body["chart"] = chart
		from.wanted = nameFromURL(folder)
	}
	ref, _ := from.body["ref"].(fields)
	tag, _ := ref["tag"].(string)
	versions, _ := ref["semver"].(string)
	switch {
	case model.IsVersion(tag):
		c.body["version"] = tag
	case versions != "" && !model.IsVersion(versions):
		c.body["version"] = versions
	default:
		c.body["ref"] = ref
	}
	from.body.without("ref")
	if spec, key := from.body.at("spec.layerSelector"); reflect.DeepEqual(spec[key], chartLayer) {
		from.body.without("spec.layerSelector")
	}
	return nil
}

// chartLayer is what stackbridge selects unasked.
var chartLayer = fields{"mediaType": render.ChartLayer, "operation": sourcev1.OCILayerCopy}

// plainRelease carries a release that no HelmRelease stands for. Its values came out of a Secret, so they go into one.
func (s *stage) plainRelease(o *Object) (*component, *obstacle) {
	chart := o.release.Chart.Metadata
	url := cmp.Or(s.Repositories[chart.Name], s.Repositories[""])
	if url == "" {
		return nil, o.obstacle("", "Helm does not record where the chart came from; pass --chart-repository %s=URL", chart.Name)
	}
	if blocked := checkURL(o, "--chart-repository", url); blocked != nil {
		return nil, blocked
	}
	if status := o.release.Info.Status; status != helmstore.Deployed {
		s.warn(o, "", "is %s; upgrade it or roll it back before the takeover, and import it again", status)
	}
	c := &component{from: o, typ: typeHelm, makes: o.Name, body: fields{"chart": chart.Name, "version": chart.Version}}
	c.source = &source{
		from: o, typ: "helmRepository", wanted: nameFromURL(url),
		body: fields{"url": url}.set("insecure", s.InsecureRegistry && strings.HasPrefix(url, "oci://")),
	}
	if values, _ := tree(o.release.Config).(fields); len(values) > 0 {
		c.body["release"] = fields{"valuesFrom": []any{fields{"kind": kindSecret, "name": valuesSecret(o)}}}
	}
	return c, nil
}

func valuesSecret(release *Object) string { return release.Name + "-values" }
