package readiness_test

import (
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

type kustomization = kustomizev1.Kustomization

func readyKustomization() *kustomization {
	return &kustomization{ObjectMeta: objectMeta(), Status: kustomizev1.KustomizationStatus{
		ObservedGeneration: generation, LastAppliedRevision: "main@sha1:bb", LastAttemptedRevision: "main@sha1:bb",
		Conditions: conditions{holds(meta.ReadyCondition, "applied")},
	}}
}

func TestKustomization(t *testing.T) {
	const unseen = "kustomize-controller has not picked this up yet"
	// A run that fails leaves the status at the generation before.
	failed := func(name, reason, message string, verdict engine.Status) change[kustomization] {
		return change[kustomization]{name, func(k *kustomization) {
			k.Status.Conditions = conditions{notReady(reason, message)}
			k.Status.ObservedGeneration--
		}, verdict, message}
	}
	result := func(k *kustomization) readiness.Result { return readiness.Kustomization(k, fetched("main@sha1:bb")) }
	judge(t, readyKustomization, result, []change[kustomization]{
		{"ready", func(*kustomization) {}, engine.Ready, "applied"},
		{"a new spec", func(k *kustomization) { k.Generation++ }, engine.Working, unseen},
		{"an old Ready stamped with the new generation", func(k *kustomization) { k.Status.ObservedGeneration-- }, engine.Working, ""},
		{"an old Ready kept through a suspension", func(k *kustomization) { k.Status.Conditions[0].ObservedGeneration-- }, engine.Working,
			""},
		{"a commit that was only attempted", func(k *kustomization) { k.Status.LastAppliedRevision = "main@sha1:aa" }, engine.Working, ""},
		{"a periodic run", func(k *kustomization) { k.Status.Conditions = reconciling("Building") }, engine.Working, "Building"},
		{"suspended", func(k *kustomization) { k.Spec.Suspend = true },
			engine.Suspended, "suspended; to go on, run: flux resume kustomization api -n shop"},
		{"stalled", func(k *kustomization) { k.Status.Conditions = conditions{holds(meta.StalledCondition, "bad CEL")} }, engine.Stalled,
			"bad CEL"},
		{"an error of the old spec", func(k *kustomization) {
			k.Status.Conditions = conditions{notReady(meta.BuildFailedReason, "no such file")}
			k.Generation++
		}, engine.Working, unseen},
		{"a cancelled wait", func(k *kustomization) {
			k.Status.Conditions = conditions{notReady(meta.HealthCheckCanceledReason, "cancelled")}
		},
			engine.Working, ""},

		failed("a missing path", meta.ArtifactFailedReason, "kustomization path not found", engine.Failing),
		failed("a build error", meta.BuildFailedReason, "no such file", engine.Failing),
		failed("a dry run", meta.ReconciliationFailedReason, "dry-run failed: field is immutable", engine.Failing),
		failed("a failed Job", meta.HealthCheckFailedReason, "failed early due to stalled resources", engine.Failing),
		failed("Flux's own timeout", meta.HealthCheckFailedReason, "health check failed after 5m", engine.Unready),
		failed("a webhook that is down", meta.ReconciliationFailedReason, "dry-run failed: no endpoints available", engine.Unready),
		failed("a lost artifact", meta.ArtifactFailedReason, "Source is not ready, artifact not found, retrying in 30s", engine.Unready),
		failed("a missing source", meta.ArtifactFailedReason, `GitRepository.source.toolkit.fluxcd.io "git" not found`, engine.Unready),
	})
}

func TestKustomizationWithoutItsSourceIsNotReady(t *testing.T) {
	k := readyKustomization()
	k.Status.LastAppliedRevision = ""
	if got := readiness.Kustomization(k, nil); got.Status != engine.Working {
		t.Errorf("got %s, want working", got.Status)
	}
}
