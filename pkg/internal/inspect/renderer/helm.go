package renderer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxvalues "github.com/fluxcd/pkg/chartutil"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
)

// helmJob takes the steps of Helm's install and upgrade up to the manifest. Helm's package for those would bring most of kubectl along.
type helmJob struct {
	Job
	release helmv2.HelmRelease
	cluster *cluster
	chart   *chart.Chart
	schemas schemas
	askers  askers
	out     *output
}

func (c *child) helm(out *output, job Job) error {
	h := &helmJob{Job: job, cluster: c.cluster(), out: out, askers: askers{files: map[string]bool{}}}
	if err := json.Unmarshal(job.Release, &h.release); err != nil {
		return fmt.Errorf("read the HelmRelease: %w", err)
	}
	loaded, err := unpacked(c, job.Artifact.Digest, loadChart)
	if err != nil {
		return err
	}
	h.chart = copyChart(loaded.chart)
	h.schemas = loaded.schemas
	if ref := h.release.Spec.ChartRef; ref != nil && ref.Kind == sourcev1.OCIRepositoryKind {
		h.chart.Metadata.Version, err = versionWithDigest(h.chart.Metadata.Version, job.Artifact.Revision)
		if err != nil {
			return err
		}
	}
	out.Version = h.chart.Metadata.Version

	values, err := fluxvalues.ChartValuesFromReferences(
		context.Background(), logr.Discard(), h.cluster, h.release.Namespace, h.release.GetValues(), h.release.Spec.ValuesFrom...)
	if err != nil {
		return err
	}
	if err := h.dependencies(values); err != nil {
		return err
	}
	files, err := h.templates(values)
	if err != nil {
		return err
	}
	return h.manifests(files)
}

func (h *helmJob) upgrades() bool { return h.Revision > 1 }

// dependencies settles the subcharts, and with them the CRDs.
func (h *helmJob) dependencies(values common.Values) error {
	policy := h.release.GetInstall().CRDs
	if h.upgrades() {
		policy = h.release.GetUpgrade().CRDs
	}
	applied := policy != helmv2.Skip && len(h.chart.CRDObjects()) > 0

	if err := chartutil.ProcessDependencies(h.chart, values); err != nil {
		return fmt.Errorf("chart dependencies processing failed: %w", err)
	}
	if err := h.crds(); err != nil || !applied {
		return err
	}
	// helm-controller applies the CRDs, and only then has Helm start from the top.
	h.Cluster.APIs = append(h.Cluster.APIs, servedAPIs(h.out.CRDs)...)
	return chartutil.ProcessDependencies(h.chart, values)
}

func (h *helmJob) templates(values common.Values) (map[string]string, error) {
	capabilities := &common.Capabilities{
		KubeVersion: common.KubeVersion{Version: h.Cluster.Version, Major: h.Cluster.Major, Minor: h.Cluster.Minor},
		APIVersions: h.Cluster.APIs,
		HelmVersion: common.DefaultCapabilities.HelmVersion,
	}
	options := common.ReleaseOptions{
		Name: h.releaseName(), Namespace: h.release.GetReleaseNamespace(),
		Revision: max(h.Revision, 1), IsInstall: !h.upgrades(), IsUpgrade: h.upgrades(),
	}
	const checkedBelow = true
	top, err := commonutil.ToRenderValuesWithSchemaValidation(h.chart, values, options, capabilities, checkedBelow)
	if err != nil {
		return nil, err
	}
	if h.checksSchema() {
		if err := h.schemas.check(h.chart, top["Values"].(common.Values)); err != nil {
			return nil, err
		}
	}
	if wanted := h.chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, h.Cluster.Version) {
		return nil, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", wanted, h.Cluster.Version)
	}

	luck := chance{asked: h.askers.note}
	if h.Again {
		luck.ahead = anotherTime
	}
	functions := luck.functions()
	functions["lookup"] = h.cluster.lookup
	functions["beginTest"] = h.askers.begin
	functions["endTest"] = h.askers.end
	files, err := engine.Engine{CustomTemplateFuncs: functions}.Render(h.chart, top)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files, err
}

func (h *helmJob) checksSchema() bool {
	if h.upgrades() {
		return !h.release.GetUpgrade().DisableSchemaValidation
	}
	return !h.release.GetInstall().DisableSchemaValidation
}

// releaseName fits Helm's 53 characters, in the way that helm-controller makes it.
func (h *helmJob) releaseName() string {
	name := h.release.GetReleaseName()
	if len(name) <= 53 {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:40], sum[:6])
}
