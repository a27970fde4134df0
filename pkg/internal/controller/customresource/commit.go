package customresource

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Flux notes no commit on what it applies. The functions here tell it from the time at which the object was written,
// and give none where they cannot be sure.

const (
	kustomizeManager = "kustomize-controller"
	helmManager      = "helm-controller"
)

// write is the last one of the manager that has written all of an object.
type write struct {
	manager string
	// at is cut to seconds, as are all times of the API.
	at time.Time
}

// soleWrite is zero if several managers have a part in obj's spec or own labels, as after a kubectl edit.
func soleWrite(obj metav1.Object) (sole write) {
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource != "" || entry.Time == nil || entry.FieldsV1 == nil || !hasContent(entry.FieldsV1) {
			continue
		}
		if sole.manager != "" && sole.manager != entry.Manager {
			return write{}
		}
		if entry.Time.After(sole.at) {
			sole = write{entry.Manager, entry.Time.UTC()}
		}
	}
	return sole
}

func hasContent(set *metav1.FieldsV1) bool {
	var fields struct {
		Spec     map[string]any `json:"f:spec"`
		Metadata struct {
			Labels map[string]any `json:"f:labels"`
		} `json:"f:metadata"`
	}
	data, _ := set.MarshalJSON() // It came from JSON.
	_ = json.Unmarshal(data, &fields)
	for key := range fields.Metadata.Labels {
		if label, ok := strings.CutPrefix(key, "f:"); ok && !addedByTool(label) {
			return true
		}
	}
	// The spec of our resources is atomic, and so has no fields of its own here.
	return fields.Spec != nil
}

// run is one reconciliation of a Kustomization. origin is what an OCI artifact says of its commit.
type run struct{ revision, origin string }

func (r run) commit() string {
	for _, revision := range []string{r.origin, r.revision} {
		if match := gitRevision.FindStringSubmatch(revision); match != nil {
			return match[1]
		}
	}
	return ""
}

var gitRevision = regexp.MustCompile(`sha1:([0-9a-f]{40})$`)

// underWay gives the start of the reconciliation that k is in, or zero.
func underWay(k *kustomizev1.Kustomization) time.Time {
	if c := meta.FindStatusCondition(k.Status.Conditions, fluxmeta.ReadyCondition); c != nil && c.Status == metav1.ConditionUnknown {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}

// runsAt lists k's reconciliations that were under way in the given second, one for each revision.
// lastAppliedRevision is of no use: with wait it follows the very verdict that this change leads to.
func runsAt(k *kustomizev1.Kustomization, at time.Time) (runs []run) {
	for _, s := range k.Status.History {
		end := s.LastReconciled.Time
		if !at.After(end) && at.Add(time.Second).After(end.Add(-s.LastReconciledDuration.Duration)) {
			runs = append(runs, run{s.Metadata["revision"], s.Metadata["originRevision"]})
		}
	}
	attempted := func(r run) bool { return r.revision == k.Status.LastAttemptedRevision }
	if start := underWay(k); !start.IsZero() && !at.Before(start) && !slices.ContainsFunc(runs, attempted) {
		runs = append(runs, run{revision: k.Status.LastAttemptedRevision})
	}
	return runs
}

// soleCommit gives the one commit that can have made a write. That of the write before drops out if another is possible too.
func soleCommit(runs []run, before string) string {
	var commits []string
	for _, r := range runs {
		commits = append(commits, r.commit())
	}
	commits = slices.Compact(slices.Sorted(slices.Values(commits)))
	if len(commits) > 1 && before != "" {
		commits = slices.DeleteFunc(commits, func(commit string) bool { return commit == before })
	}
	if len(commits) != 1 {
		return ""
	}
	return commits[0]
}

// inventoryID is how Flux lists an object that it has applied.
func inventoryID(obj metav1.Object, group, kind string) string {
	return strings.Join([]string{obj.GetNamespace(), obj.GetName(), group, kind}, "_")
}

// applies reports whether k has the object in this cluster. Labels prove nothing, because whoever writes the object writes those.
func applies(k *kustomizev1.Kustomization, id string) bool {
	return k.Spec.KubeConfig == nil && k.Status.Inventory != nil &&
		slices.ContainsFunc(k.Status.Inventory.Entries, func(e kustomizev1.ResourceRef) bool { return e.ID == id })
}

// releases is applies for a HelmRelease. That lists its objects only once they are ready, so its own namespace counts too.
func releases(h *helmv2.HelmRelease, namespace, id string) bool {
	return h.Spec.KubeConfig == nil && (h.GetReleaseNamespace() == namespace || h.Status.Inventory != nil &&
		slices.ContainsFunc(h.Status.Inventory.Entries, func(e helmv2.ResourceRef) bool { return e.ID == id }))
}

// releasesSince counts h's installs, upgrades and rollbacks from the given second on, with one that is under way.
func releasesSince(h *helmv2.HelmRelease, since time.Time) (count int) {
	for _, s := range h.Status.History {
		if !s.LastDeployed.Time.Before(since) {
			count++
		}
	}
	if meta.IsStatusConditionPresentAndEqual(h.Status.Conditions, fluxmeta.ReadyCondition, metav1.ConditionUnknown) {
		count++
	}
	return count
}

// followsWithin is how soon after a change to a HelmRelease a release is taken to be its result.
const followsWithin = time.Minute

// followsEdit reports whether the write at the given time belongs to the first release after h itself was edited.
func followsEdit(h *helmv2.HelmRelease, edited, at time.Time) bool {
	return !at.Before(edited) && at.Sub(edited) <= followsWithin && h.Status.LastAttemptedGeneration == h.Generation &&
		releasesSince(h, edited) == 1
}

var chartRevision = regexp.MustCompile(`\+([0-9a-f]{12})(\.\d+)?$`)

// chartCommit gives the commit that a chart from Git has in its version, if nothing else has changed in the release that made a write.
func chartCommit(h *helmv2.HelmRelease, at time.Time) string {
	chart, match := h.Spec.Chart, chartRevision.FindStringSubmatch(h.Status.LastAttemptedRevision)
	if chart == nil || match == nil || chart.Spec.SourceRef.Kind != sourcev1.GitRepositoryKind ||
		chart.Spec.ReconcileStrategy != sourcev1.ReconcileStrategyRevision || releasesSince(h, at.Add(-followsWithin)) != 1 {
		return ""
	}
	for _, s := range h.Status.History {
		if s.LastDeployed.Time.Before(at.Add(-followsWithin)) {
			if s.ConfigDigest == h.Status.LastAttemptedConfigDigest && s.ChartVersion != h.Status.LastAttemptedRevision {
				return match[1]
			}
			break
		}
	}
	return ""
}
