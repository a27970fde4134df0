package customresource

import (
	"context"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

var commitA, commitB = strings.Repeat("a", 40), strings.Repeat("b", 40)

// delivered is a resource that Flux wrote in second 100, and what Flux has. The Kustomization waits for it, at commitB.
type delivered struct {
	client.Reader
	object   *unstructured.Unstructured
	k        kustomizev1.Kustomization
	h        helmv2.HelmRelease
	source   sourcev1.OCIRepository
	stored   v1alpha1.Author
	document string
}

func (d *delivered) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	switch obj := obj.(type) {
	case *kustomizev1.Kustomization:
		*obj = d.k
	case *helmv2.HelmRelease:
		*obj = d.h
	case *sourcev1.OCIRepository:
		*obj = d.source
	}
	return nil
}

func writtenBy(manager string, at int64, fields string) metav1.ManagedFieldsEntry {
	entry := metav1.ManagedFieldsEntry{Manager: manager, Time: new(metav1.Unix(at, 0)), FieldsV1: &metav1.FieldsV1{}}
	_ = entry.FieldsV1.UnmarshalJSON([]byte(fields))
	return entry
}

const ofSpec = `{"f:spec": {}}`

func reconcilingSince(at int64) []metav1.Condition {
	return []metav1.Condition{{Type: fluxmeta.ReadyCondition, Status: metav1.ConditionUnknown, LastTransitionTime: metav1.Unix(at, 0)}}
}

func ended(commit string, at int64, took time.Duration) fluxmeta.Snapshot {
	return fluxmeta.Snapshot{
		LastReconciled: metav1.Unix(at, 0), LastReconciledDuration: metav1.Duration{Duration: took},
		Metadata: map[string]string{"revision": "main@sha1:" + commit},
	}
}

func newDelivered() *delivered {
	d := &delivered{object: &unstructured.Unstructured{}}
	d.stored = v1alpha1.Author{At: time.Unix(50, 0), Origin: v1alpha1.Origin{Commit: commitA}}
	d.object.SetKind(v1alpha1.KindEnvironment)
	d.object.SetNamespace("pay")
	d.object.SetName("prod")
	d.object.SetLabels(map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux"})
	d.written(writtenBy(kustomizeManager, 100, ofSpec), writtenBy("stackbridge", 101, `{"f:metadata": {"f:finalizers": {}}}`))
	d.k.Status = kustomizev1.KustomizationStatus{
		Conditions: reconcilingSince(99), LastAppliedRevision: "main@sha1:" + commitA, LastAttemptedRevision: "main@sha1:" + commitB,
		Inventory: &kustomizev1.ResourceInventory{Entries: []kustomizev1.ResourceRef{{ID: "pay_prod_stackbridge.dev_Environment"}}},
		History:   fluxmeta.History{ended(commitA, 60, 12*time.Second)},
	}
	return d
}

func (d *delivered) written(entries ...metav1.ManagedFieldsEntry) { d.object.SetManagedFields(entries) }

// throughHelm has the resource come from an upgrade of a HelmRelease, which the Kustomization edited in the given second.
func (d *delivered) throughHelm(edited int64) {
	d.object.SetLabels(map[string]string{"helm.toolkit.fluxcd.io/name": "apps", "helm.toolkit.fluxcd.io/namespace": "pay"})
	d.written(writtenBy(helmManager, 100, ofSpec))
	d.h.ObjectMeta = metav1.ObjectMeta{
		Namespace: "pay", Name: "apps", ManagedFields: []metav1.ManagedFieldsEntry{writtenBy(kustomizeManager, edited, ofSpec)},
	}
	d.h.Spec.Chart = &helmv2.HelmChartTemplate{Spec: helmv2.HelmChartTemplateSpec{
		ReconcileStrategy: sourcev1.ReconcileStrategyRevision, SourceRef: helmv2.CrossNamespaceObjectReference{Kind: "GitRepository"},
	}}
	d.h.Status = helmv2.HelmReleaseStatus{
		Conditions: reconcilingSince(99), LastAttemptedRevision: "1.0.0+cccccccccccc", LastAttemptedConfigDigest: "same",
		History: helmv2.Snapshots{{LastDeployed: metav1.Unix(10, 0), ChartVersion: "1.0.0+dddddddddddd", ConfigDigest: "same"}},
	}
	d.k.Status.Inventory.Entries[0].ID = "pay_apps_helm.toolkit.fluxcd.io_HelmRelease"
}

func (d *delivered) finder() func(*testing.T) string {
	c := &commits{flux: d, found: lru.New(1)}
	c.reread = func(context.Context, *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return d.object, nil
	}
	return func(t *testing.T) string {
		r := &resource{object: d.object, document: []byte(d.document)}
		commit, err := c.of(t.Context(), r, func() (v1alpha1.Author, error) { return d.stored, nil })
		if err != nil {
			t.Fatal(err)
		}
		return commit
	}
}

func TestTheCommitBehindAResource(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*delivered)
		want   string
	}{
		"Flux waits, and lastAppliedRevision lags": {func(*delivered) {}, commitB},
		"Flux has gone on to a later commit": {func(d *delivered) {
			d.k.Status.History = append(d.k.Status.History, ended(commitB, 101, 2*time.Second))
			d.k.Status.Conditions = reconcilingSince(102)
			d.k.Status.LastAttemptedRevision = "main@sha1:" + strings.Repeat("c", 40)
		}, commitB},
		"Flux has forgotten the run": {func(d *delivered) { d.k.Status.Conditions = reconcilingSince(700) }, ""},
		"the commit before ended in the same second": {func(d *delivered) {
			d.k.Status.History[0] = ended(commitA, 100, time.Minute)
		}, commitB},
		"another commit ended in the same second": {func(d *delivered) {
			d.k.Status.History[0] = ended(strings.Repeat("c", 40), 100, time.Second)
		}, ""},
		"kubectl has edited a field": {func(d *delivered) {
			d.written(writtenBy("kubectl-edit", 100, ofSpec), writtenBy(kustomizeManager, 100, ofSpec))
		}, ""},
		"kubectl has added a label": {func(d *delivered) {
			const ofLabel = `{"f:metadata": {"f:labels": {"f:tier": {}}}}`
			d.written(writtenBy("kubectl-label", 100, ofLabel), writtenBy(kustomizeManager, 100, ofSpec))
		}, ""},
		"kubectl has removed a label since": {func(d *delivered) { d.stored.At = time.Unix(102, 0) }, ""},
		"the labels name another's":         {func(d *delivered) { d.object.SetNamespace("intruder") }, ""},
		"it applies to another cluster":     {func(d *delivered) { d.k.Spec.KubeConfig = &fluxmeta.KubeConfigReference{} }, ""},
		"an artifact names no commit":       {func(d *delivered) { d.k.Status.LastAttemptedRevision = "v1@sha256:0" }, ""},
		"an artifact names its commit": {func(d *delivered) {
			d.k.Spec.SourceRef.Kind = sourcev1.OCIRepositoryKind
			d.k.Status.LastAttemptedRevision = "v1@sha256:0"
			d.source.Status.Artifact = &fluxmeta.Artifact{
				Revision: "v1@sha256:0", Metadata: map[string]string{"org.opencontainers.image.revision": "main@sha1:" + commitB},
			}
		}, commitB},
		"a commit has edited the HelmRelease": {func(d *delivered) { d.throughHelm(99) }, commitB},
		"a commit has changed the chart":      {func(d *delivered) { d.throughHelm(5) }, "cccccccccccc"},
		"the values have changed too": {func(d *delivered) {
			d.throughHelm(5)
			d.h.Status.LastAttemptedConfigDigest = "other"
		}, ""},
		"the labels name another's HelmRelease": {func(d *delivered) {
			d.throughHelm(99)
			d.object.SetNamespace("intruder")
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDelivered()
			c.change(d)
			if got := d.finder()(t); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestACommitIsRememberedForItsWriteAlone(t *testing.T) {
	d := newDelivered()
	find := d.finder()
	find(t)
	conditions := d.k.Status.Conditions
	d.k.Status.Conditions = nil
	if got := find(t); got != commitB {
		t.Errorf("once Flux has forgotten, got %q", got)
	}
	d.k.Status.Conditions = conditions
	d.document = "without the label"
	if got := find(t); got != "" {
		t.Errorf("after a label was removed by hand, got %q", got)
	}
}
