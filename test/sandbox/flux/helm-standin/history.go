package main

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/object"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/opencontainers/go-digest"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// record puts a release that Helm has just stored into the status' history and inventory.
func (p *pass) record(release *releasev1.Release, ociDigest string) {
	status := &p.hr.Status
	if release.Info.Status == common.StatusDeployed && len(status.History) > 0 {
		// Helm supersedes the deployed release, or the newest if none is.
		deployed := slices.IndexFunc(status.History, func(s *helmv2.Snapshot) bool { return s.Status == common.StatusDeployed.String() })
		status.History[max(deployed, 0)].Status = common.StatusSuperseded.String()
	}
	status.History = slices.Insert(status.History, 0, &helmv2.Snapshot{
		APIVersion:    helmv2.CurrentSnapshotAPIVersion,
		Name:          release.Name,
		Namespace:     release.Namespace,
		Version:       release.Version,
		Action:        status.LastAttemptedReleaseAction,
		Status:        release.Info.Status.String(),
		ChartName:     release.Chart.Name(),
		ChartVersion:  release.Chart.Metadata.Version,
		AppVersion:    release.Chart.AppVersion(),
		OCIDigest:     ociDigest,
		ConfigDigest:  status.LastAttemptedConfigDigest,
		Digest:        digest.FromString(release.Manifest).String(),
		FirstDeployed: metav1.NewTime(release.Info.FirstDeployed),
		LastDeployed:  metav1.NewTime(release.Info.LastDeployed),
	})
	status.History.TruncateIgnoringPreviousSnapshots()

	status.Inventory = &helmv2.ResourceInventory{Entries: []helmv2.ResourceRef{}}
	objects, _ := decode(strings.NewReader(release.Manifest)) // it has passed the post-renderer
	// helm-controller lists a chart's CRDs whether or not it has applied them.
	for _, crd := range release.Chart.CRDObjects() {
		definitions, _ := decode(bytes.NewReader(crd.File.Data)) // one that cannot be read is left out there too
		objects = append(objects, definitions...)
	}
	for _, o := range objects {
		if namespaced, err := p.IsObjectNamespaced(o); err == nil && namespaced && o.GetNamespace() == "" {
			o.SetNamespace(release.Namespace)
		}
		status.Inventory.Entries = append(status.Inventory.Entries, helmv2.ResourceRef{
			ID: object.UnstructuredToObjMetadata(o).String(), Version: o.GroupVersionKind().Version,
		})
	}
}
