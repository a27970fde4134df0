package render

import (
	"cmp"
	"fmt"
	"path"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// annotationChart names the HelmChart on every released object. Flux upgrades
// when it changes, which it would not do for other content at an equal version.
const annotationChart = "stackbridge.dev/chart"

func (b *builder) helm(c model.Component) {
	chart := b.sources(c)
	name := Shorten(c.Name)

	spec := c.Helm.Release
	spec.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: chart.kind, Name: chart.name}
	spec.ReleaseName = releaseName(c)
	spec.ServiceAccountName = Account
	if c.TargetNamespace != b.env.Namespace.Name {
		spec.TargetNamespace = c.TargetNamespace
	}
	spec.Timeout = duration(cmp.Or(c.Timeout, attemptTimeout))
	spec.Interval.Duration = cmp.Or(spec.Interval.Duration, interval)

	// Flux stops after a failed attempt, so a failed hook is not run again and
	// again. The strategy is spelled out because a feature gate can change the default.
	stop := string(helmv2.ActionStrategyRemediateOnFailure)
	spec.Install = edit(spec.Install)
	spec.Upgrade = edit(spec.Upgrade)
	spec.Install.Strategy = cmp.Or(spec.Install.Strategy, &helmv2.InstallStrategy{Name: stop})
	spec.Upgrade.Strategy = cmp.Or(spec.Upgrade.Strategy, &helmv2.UpgradeStrategy{Name: stop})

	if chart.kind == sourcev1.HelmChartKind {
		spec.CommonMetadata = edit(spec.CommonMetadata)
		spec.CommonMetadata.Annotations = with(spec.CommonMetadata.Annotations, map[string]string{annotationChart: chart.name})
	}

	release := "Helm release " + spec.ReleaseName
	node := b.release(c, chart.id, fmt.Sprintf("%s of chart %s", release, chartName(c.Helm)))
	node.Exclusive = release
	for _, from := range spec.ValuesFrom {
		node.ValuesFrom = append(node.ValuesFrom, b.inventoryID(from.Kind, from.Name))
	}
	b.run(b.object(helmv2.GroupVersion, helmv2.HelmReleaseKind, name, spec), node)
}

func releaseName(c model.Component) string {
	return cmp.Or(c.Helm.Release.ReleaseName, Shorten(c.Name))
}

// HelmReleases lists env's Helm releases as NAMESPACE/NAME. Two environments with one in common would fight over its objects.
func HelmReleases(env *model.Resolved) []string {
	var releases []string
	for _, c := range env.Components {
		if c.Helm != nil {
			releases = append(releases, cmp.Or(c.TargetNamespace, env.Namespace.Name)+"/"+releaseName(c))
		}
	}
	return releases
}

// chartName is the chart's name as far as it can be told without fetching it.
func chartName(h *model.Helm) string {
	if h.Source.OCI != nil {
		return path.Base(h.Source.OCI.URL)
	}
	return path.Base(h.Chart)
}
