package takeover

import (
	"cmp"
	"path"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

func (p *proposer) helm(c candidate, own *helmv2.HelmRelease) {
	home := handover.History{Namespace: p.Namespace, Release: helmstore.Name(own)}
	stored := handover.History{Namespace: c.target(), Release: home.Release}
	found, next := p.oldOwner(c)
	old, _ := found.(*helmv2.HelmRelease)
	switch {
	case old != nil:
		stored.Namespace = old.GetStorageNamespace()
	case len(c.oldOwners) > 0, p.managed[c.ref], p.releases[stored] == nil:
		return
	default:
		next = c.handover(refTo(handover.KindPlain, stored.Namespace, stored.Release), handover.Agreed)
	}
	release := p.releases[stored]
	if stored != home {
		next.History = &stored
	}
	p.Handovers = append(p.Handovers, next)

	switch from := next.From; {
	case old != nil && !sameRelease(old, own):
		p.refuse(c.Component, "%s runs the release %s in %s, which Flux would uninstall; "+
			"give the component that releaseName and targetNamespace, or another name",
			from, helmstore.Name(old), old.GetReleaseNamespace())
		return
	case next.InPlace && stored != home:
		p.refuse(c.Component, "%s keeps Helm's history in %s, and Flux would uninstall it to move that; "+
			"give the component another name, and keep its releaseName", from, stored.Namespace)
	case stored != home && p.secretsForbidden:
		p.refuse(c.Component, "Helm's history has to move out of %s, and the server may not read Secrets; "+
			"give it the rights that secret components need", stored.Namespace)
	case stored != home && release != nil && p.releases[home] != nil:
		p.refuse(c.Component, "Helm has a release %s in both %s and %s; delete the Secrets of the one that is not in use", home.Release,
			stored.Namespace, home.Namespace)
	case old == nil && release.Namespace != c.target():
		p.refuse(c.Component, "%s deploys to %s; give the component that targetNamespace, or another releaseName", from, release.Namespace)
	case old == nil && lastOwner(release) != c.ref && lastOwner(release).Name != "":
		p.refuse(c.Component, "%s was last released by %s, which this cluster does not have; "+
			"if another cluster has it, suspend and delete it there. "+
			"Then run helm upgrade --reuse-values once, which drops its labels", from, lastOwner(release))
	case old == nil && release.Info.Status != helmstore.Deployed:
		p.refuse(c.Component, "%s is %s; upgrade it or roll it back until it is deployed, or disable the component", from,
			release.Info.Status)
	}
	p.checkReferences(c, found)
	p.checkChart(c, old, release)
	p.checkRights(c, slices.Concat(needsOf(found), needsIn(release)))
	p.compareValues(c, own, old, release)
}

// checkChart refuses another chart, which would replace the release's objects, and warns of another version.
func (p *proposer) checkChart(c candidate, old *helmv2.HelmRelease, release *helmstore.Release) {
	var name, version string
	var before origin
	if release != nil {
		name = release.Chart.Metadata.Name
		version = release.Chart.Metadata.Version
	}
	if old != nil {
		if latest := old.Status.History.DeepCopy().Latest(); latest != nil {
			name = latest.ChartName
			version = latest.ChartVersion
		}
		before = p.theirs.origin(old)
	}
	next := p.ours.origin(c.object)
	// A folder in Git need not be named after its chart.
	unknown := name == "" || old == nil && next.kind == sourcev1.GitRepositoryKind
	same := before.url == next.url && path.Clean(before.chart) == path.Clean(next.chart)
	if chart := path.Base(cmp.Or(next.chart, next.url)); !unknown && !same && chart != name {
		p.refuse(c.Component, "the chart %s runs, and the component has %s, which would replace it; "+
			"give the component the chart that runs", name, chart)
	} else if change := versionChange(version, before, next); change != "" {
		p.warn(c.Component, "%s; Pods restart if that changes them", change)
	}
}
