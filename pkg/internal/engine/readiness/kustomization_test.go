package readiness_test

import (
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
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
	failed := func(name, reason, message string, verdict rollout.Verdict) change[kustomization] {
		return change[kustomization]{name, func(k *kustomization) {
			k.Status.Conditions = conditions{notReady(reason, message)}
			k.Status.ObservedGeneration--
		}, verdict, message}
	}
	result := func(k *kustomization) readiness.Result { return readiness.Kustomization(k, fetched("main@sha1:bb")) }
	judge(t, readyKustomization, result, []change[kustomization]{
		{"ready", func(*kustomization) {}, rollout.Ready, "applied"},
		{"a new spec", func(k *kustomization) { k.Generation++ }, rollout.Working, unseen},
		{"an old Ready stamped with the new generation", func(k *kustomization) { k.Status.ObservedGeneration-- }, rollout.Working, ""},
		{"an old Ready kept through a suspension", func(k *kustomization) { k.Status.Conditions[0].ObservedGeneration-- }, rollout.Working, ""},
		{"a commit that was only attempted", func(k *kustomization) { k.Status.LastAppliedRevision = "main@sha1:aa" }, rollout.Working, ""},
		{"a periodic run", func(k *kustomization) { k.Status.Conditions = reconciling("Building") }, rollout.Working, "Building"},
		{"suspended", func(k *kustomization) { k.Spec.Suspend = true },
			rollout.Suspended, "suspended; to go on, run: flux resume kustomization api -n shop"},
		{"stalled", func(k *kustomization) { k.Status.Conditions = conditions{holds(meta.StalledCondition, "bad CEL")} }, rollout.Stalled, "bad CEL"},
		{"an error of the old spec", func(k *kustomization) {
			k.Status.Conditions = conditions{notReady(meta.BuildFailedReason, "no such file")}
			k.Generation++
		}, rollout.Working, unseen},
		{"a cancelled wait", func(k *kustomization) {
			k.Status.Conditions = conditions{notReady(meta.HealthCheckCanceledReason, "cancelled")}
		},
			rollout.Working, ""},

		failed("a missing path", meta.ArtifactFailedReason, "kustomization path not found", rollout.Failing),
		failed("a build error", meta.BuildFailedReason, "no such file", rollout.Failing),
		failed("a dry run", meta.ReconciliationFailedReason, "dry-run failed: field is immutable", rollout.Failing),
		failed("a failed Job", meta.HealthCheckFailedReason, "failed early due to stalled resources", rollout.Failing),
		failed("Flux's own timeout", meta.HealthCheckFailedReason, "health check failed after 5m", rollout.Unready),
		failed("a webhook that is down", meta.ReconciliationFailedReason, "dry-run failed: no endpoints available", rollout.Unready),
		failed("a lost artifact", meta.ArtifactFailedReason, "Source is not ready, artifact not found, retrying in 30s", rollout.Unready),
		failed("a missing source", meta.ArtifactFailedReason, `GitRepository.source.toolkit.fluxcd.io "git" not found`, rollout.Unready),
	})
}

func TestKustomizationWithoutItsSourceIsNotReady(t *testing.T) {
	k := readyKustomization()
	k.Status.LastAppliedRevision = ""
	if got := readiness.Kustomization(k, nil); got.Verdict != rollout.Working {
		t.Errorf("got %s, want working", got.Verdict)
	}
}
