package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sourceDelay is only a fallback: a new artifact wakes the HelmRelease at once.
const sourceDelay = 30 * time.Second

func sourceKey(hr *helmv2.HelmRelease) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(hr.Spec.ChartRef.Namespace, hr.Namespace), Name: hr.Spec.ChartRef.Name}
}

// loadChart fetches the chart from source-controller. The digest is empty unless it comes from an OCIRepository.
func (p *pass) loadChart(ctx context.Context) (chart *chartv2.Chart, ociDigest string, err error) {
	artifact, err := p.artifact(ctx)
	if err != nil {
		return nil, "", err
	}
	if chart, err = fetch(ctx, artifact.URL); err != nil {
		return nil, "", notReady(helmv2.ArtifactFailedReason, "Could not load chart: %s", err)
	}
	if p.hr.Spec.ChartRef.Kind != sourcev1.OCIRepositoryKind {
		return chart, "", nil
	}

	// A revision is "tag@sha256:hex", or the digest alone.
	tag, ociDigest, tagged := strings.Cut(artifact.Revision, "@")
	if !tagged {
		tag = ""
		ociDigest = artifact.Revision
	}
	version, err := semver.NewVersion(chart.Metadata.Version)
	if err != nil {
		return nil, "", notReady("ChartMutateError", "%s", err)
	}
	if named, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil && !named.Equal(version) {
		return nil, "", notReady("ChartMutateError", "artifact revision %s does not match chart version %s", tag, version)
	}
	plain, _, _ := strings.Cut(version.String(), "+")
	_, hex, _ := strings.Cut(ociDigest, ":")
	chart.Metadata.Version = fmt.Sprintf("%s+%.12s", plain, hex)
	return chart, ociDigest, nil
}

func (p *pass) artifact(ctx context.Context) (*meta.Artifact, error) {
	kind, key := p.hr.Spec.ChartRef.Kind, sourceKey(p.hr)
	if *sameNamespace && key.Namespace != p.hr.Namespace {
		return nil, notReady("AccessDenied", "cross-namespace references are not allowed: cannot access %s %s", kind, key).stall()
	}
	var (
		source interface {
			conditions.Getter
			sourcev1.Source
		}
		observed *int64
	)
	if kind == sourcev1.OCIRepositoryKind {
		repository := &sourcev1.OCIRepository{}
		source = repository
		observed = &repository.Status.ObservedGeneration
	} else {
		chart := &sourcev1.HelmChart{}
		source = chart
		observed = &chart.Status.ObservedGeneration
	}
	if err := p.Get(ctx, key, source); err != nil {
		return nil, notReady(helmv2.ArtifactFailedReason, "could not get Source object: %s", err)
	}
	if *observed == source.GetGeneration() && !conditions.IsStalled(source) && source.GetArtifact() != nil {
		return source.GetArtifact(), nil
	}
	why := "latest generation of object has not been reconciled"
	if conditions.IsFalse(source, meta.ReadyCondition) {
		why = conditions.GetMessage(source, meta.ReadyCondition)
	}
	return nil, notReady("SourceNotReady", "%s '%s' is not ready: %s", kind, key, why).after(sourceDelay)
}

func fetch(ctx context.Context, url string) (*chartv2.Chart, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return loader.LoadArchive(response.Body)
}
