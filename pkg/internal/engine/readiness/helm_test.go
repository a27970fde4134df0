package readiness_test

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

type release = helmv2.HelmRelease

func readyRelease() *release {
	return &release{
		ObjectMeta: objectMeta(),
		Spec:       helmv2.HelmReleaseSpec{ChartRef: &helmv2.CrossNamespaceSourceReference{Kind: sourcev1.HelmChartKind}},
		Status: helmv2.HelmReleaseStatus{
			ObservedGeneration: generation, LastAttemptedGeneration: generation,
			Conditions: conditions{holds(meta.ReadyCondition, "upgraded")},
			History: helmv2.Snapshots{
				{Version: 1, Status: "superseded", ChartVersion: "1.0.0"},
				{Version: 2, Status: "deployed", ChartVersion: "1.1.0"},
			},
		},
	}
}

func judgeRelease(hr *release) readiness.Result { return readiness.HelmRelease(hr, fetched("1.1.0")) }

// stall leaves hr as an upgrade does that fails after the given time.
func stall(hr *release, message string, took time.Duration) {
	hr.Status.Conditions = conditions{
		condition(meta.StalledCondition, metav1.ConditionTrue, "RetriesExceeded", "Failed to upgrade after 1 attempt(s)"),
		notReady(helmv2.UpgradeFailedReason, message),
		condition(helmv2.ReleasedCondition, metav1.ConditionFalse, helmv2.UpgradeFailedReason, message),
	}
	hr.Status.UpgradeFailures = 1
	hr.Status.LastAttemptedReleaseAction = helmv2.ReleaseActionUpgrade
	hr.Status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: took}
}

func refuse(reason, message string) func(*release) {
	return func(hr *release) { hr.Status.Conditions = conditions{notReady(reason, message)} }
}

func TestHelmReleaseReadyNeedsEvidence(t *testing.T) {
	const unseen = "helm-controller has not picked this up yet"
	judge(t, readyRelease, judgeRelease, []change[release]{
		{"ready", func(*release) {}, engine.Ready, "upgraded"},
		{"new", func(hr *release) { hr.Status = helmv2.HelmReleaseStatus{ObservedGeneration: -1} }, engine.Working, unseen},
		{"a new spec", func(hr *release) { hr.Generation++ }, engine.Working, unseen},
		{"an old Ready stamped with the new generation", func(hr *release) { hr.Status.ObservedGeneration-- }, engine.Working, ""},
		{"an old Ready kept through a suspension", func(hr *release) { hr.Status.Conditions[0].ObservedGeneration-- }, engine.Working, ""},
		{"no attempt at this spec", func(hr *release) { hr.Status.LastAttemptedGeneration-- }, engine.Working, ""},
		{"an older chart", func(hr *release) { hr.Status.History[1].ChartVersion = "1.0.0" }, engine.Working, ""},
		{"a failed release", func(hr *release) { hr.Status.History[1].Status = "failed" }, engine.Working, ""},
		{"no history", func(hr *release) { hr.Status.History = nil }, engine.Working, ""},
		{"under way", func(hr *release) { hr.Status.Conditions = reconciling("Running 'upgrade'") }, engine.Working, "Running 'upgrade'"},
		{"suspended", func(hr *release) { hr.Spec.Suspend = true },
			engine.Suspended, "suspended; to go on, run: flux resume helmrelease api -n shop"},
		{"a request that waits", func(hr *release) { hr.Annotations = request("now") },
			engine.Working, "waiting for helm-controller to try again"},
		{"a request that was handled", func(hr *release) {
			hr.Annotations = request("now")
			hr.Status.LastHandledReconcileAt = "now"
		},
			engine.Ready, "upgraded"},
	})
}

func TestHelmReleaseFailures(t *testing.T) {
	const (
		missingEnd = "parse error at (api/templates/pod.yaml:9): unexpected EOF"
		refused    = "failed calling webhook: connection refused"
		noSource   = `could not get Source object: HelmChart.source.toolkit.fluxcd.io "api" not found`
	)
	judge(t, readyRelease, judgeRelease, []change[release]{
		{"a failed hook", func(hr *release) { stall(hr, "hook failed", time.Second) }, engine.Stalled, "hook failed"},
		{"a cancelled wait that used up the one attempt", func(hr *release) {
			stall(hr, "upgrade failed: context canceled", time.Second)
			apimeta.SetStatusCondition(&hr.Status.Conditions, notReady(meta.HealthCheckCanceledReason, "New reconciliation triggered"))
		}, engine.Expired, "upgrade failed: context canceled"},
		{"an old stall stamped with the new generation", func(hr *release) {
			stall(hr, "hook failed", time.Second)
			hr.Status.ObservedGeneration--
			hr.Status.LastAttemptedGeneration--
		}, engine.Working, "waiting for helm-controller to finish with the previous spec"},
		{"a stall whose retry waits", func(hr *release) {
			stall(hr, "hook failed", time.Second)
			hr.Annotations = request("now")
		}, engine.Working, "waiting for helm-controller to try again"},
		{"a rollback after a timeout", func(hr *release) {
			stall(hr, "timeout waiting", 5*time.Minute)
			hr.Status.Conditions[1] = notReady(helmv2.RollbackSucceededReason, "rolled back")
			hr.Status.Conditions = append(hr.Status.Conditions, holds(helmv2.RemediatedCondition, "rolled back"))
		}, engine.Stalled, "timeout waiting"},
		{"a bad expression after an earlier timeout", func(hr *release) {
			stall(hr, "", 5*time.Minute)
			hr.Status.Conditions = conditions{
				condition(meta.StalledCondition, metav1.ConditionTrue, meta.InvalidCELExpressionReason, "bad CEL"),
				notReady(meta.InvalidCELExpressionReason, "bad CEL"),
			}
		}, engine.Stalled, "bad CEL"},
		{"attempts left", func(hr *release) {
			stall(hr, "hook failed", time.Second)
			hr.Status.Conditions = hr.Status.Conditions[1:]
		}, engine.Unready, "hook failed"},
		{"a template error", refuse(helmv2.InstallFailedReason, "nil pointer"), engine.Failing, "nil pointer"},
		{"a template error that reads like a lost connection", refuse(helmv2.InstallFailedReason, missingEnd), engine.Failing, missingEnd},
		{"missing values, before any attempt", func(hr *release) {
			refuse("ValuesError", "no such Secret")(hr)
			hr.Status.LastAttemptedGeneration--
		}, engine.Failing, "no such Secret"},
		{"a chart that does not load", refuse(helmv2.ArtifactFailedReason, "Could not load chart"), engine.Failing, "Could not load chart"},
		{"a webhook that is down", refuse(helmv2.InstallFailedReason, refused), engine.Unready, refused},
		{"a source that is not ready", refuse("SourceNotReady", "not ready"), engine.Unready, "not ready"},
		{"a source that is missing", refuse(helmv2.ArtifactFailedReason, noSource), engine.Unready, noSource},
		{"a cancelled wait", refuse(meta.HealthCheckCanceledReason, "cancelled"), engine.Working, ""},
	})
}

func TestHelmsOwnTimeoutIsNoFailure(t *testing.T) {
	limit := func(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }
	judge(t, readyRelease, judgeRelease, []change[release]{
		{"by its length", func(hr *release) { stall(hr, "not ready", 5*time.Minute) }, engine.Expired, "not ready"},
		{"by its text", func(hr *release) { stall(hr, "context deadline exceeded", time.Minute) }, engine.Expired,
			"context deadline exceeded"},
		{"cut off by a restart", func(hr *release) {
			stall(hr, "unlocked", time.Second)
			hr.Status.Conditions[1].Reason = "PendingRelease"
		}, engine.Expired, "unlocked"},
		{"an install's shorter timeout", func(hr *release) {
			stall(hr, "not ready", time.Minute)
			hr.Spec.Install = &helmv2.Install{Timeout: limit(time.Minute)}
			hr.Status.LastAttemptedReleaseAction = helmv2.ReleaseActionInstall
		}, engine.Expired, "not ready"},
		{"a failure within an upgrade's longer timeout", func(hr *release) {
			stall(hr, "hook failed", 6*time.Minute)
			hr.Spec.Upgrade = &helmv2.Upgrade{Timeout: limit(time.Hour)}
		}, engine.Stalled, "hook failed"},
	})
}

func TestHelmReleaseFromAnOCIRepository(t *testing.T) {
	const (
		invalid = `metadata.labels: Invalid value: "api-1.1.0+0123456789ab": a valid label must be`
		other   = `chart api@1.1.0+0123456789ab: spec.replicas: Invalid value: -1`
	)
	ready := func() *release {
		hr := readyRelease()
		hr.Spec.ChartRef.Kind = sourcev1.OCIRepositoryKind
		hr.Status.LastAttemptedRevision = "1.1.0+0123456789ab"
		hr.Status.History[1].OCIDigest = "sha256:0123456789abcdef"
		return hr
	}
	result := func(hr *release) readiness.Result {
		return readiness.HelmRelease(hr, fetched("1.1.0@sha256:0123456789abcdef"))
	}
	judge(t, ready, result, []change[release]{
		{"ready", func(*release) {}, engine.Ready, "upgraded"},
		{"another digest", func(hr *release) { hr.Status.History[1].OCIDigest = "sha256:fedc" }, engine.Working, ""},
		{"no digest", func(hr *release) { hr.Status.History[1].OCIDigest = "" }, engine.Working, ""},
		{"the version in a label", func(hr *release) { stall(hr, invalid, time.Second) }, engine.Stalled,
			invalid + " (Flux appends the digest +0123456789ab to the version of a chart from an oci source, " +
				"and a label cannot hold it; use a helmRepository source with the same oci:// URL)"},
		{"another invalid value", func(hr *release) { stall(hr, other, time.Second) }, engine.Stalled, other},
	})
}

func TestHelmReleaseWithoutItsSourceIsNotReadyAndNotChanged(t *testing.T) {
	hr := readyRelease()
	if got := readiness.HelmRelease(hr, nil); got.Status != engine.Working {
		t.Errorf("got %s, want working", got.Status)
	}
	if hr.Status.History[0].Version != 1 {
		t.Error("the history of a shared object was sorted")
	}
}
