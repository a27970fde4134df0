package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/fluxcd/pkg/runtime/conditions"
	fluxcontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/opencontainers/go-digest"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// desired is what a HelmRelease asks Helm for.
type desired struct {
	chart     *chartv2.Chart
	values    map[string]any
	ociDigest string
}

// release makes at most one attempt to bring Helm's release in line with the HelmRelease.
func (p *pass) release(ctx context.Context, want desired) (time.Duration, error) {
	hr := p.hr
	p.noteAttempt(want)
	forced := meta.ShouldHandleForceRequest(hr)
	helm, err := p.helm(ctx, hr.GetReleaseNamespace())
	if err != nil {
		return 0, err
	}
	before, err := helm.last()
	if err != nil {
		return 0, notReady("StateError", "Could not determine release state: %s", err)
	}
	if p.inSync(before) && !forced {
		return p.succeed(ctx, helm)
	}
	if p.exhausted() && !forced {
		return p.giveUp(), nil
	}

	action, run, timeout := helmv2.ReleaseActionUpgrade, helm.upgrade, hr.GetUpgrade().GetTimeout(hr.GetTimeout())
	if before == nil {
		action = helmv2.ReleaseActionInstall
		run = helm.install
		timeout = hr.GetInstall().GetTimeout(hr.GetTimeout())
		hr.Status.ClearHistory()
	}
	running := fmt.Sprintf("Running '%s' action with timeout of %s", action, timeout.Duration)
	conditions.MarkReconciling(hr, meta.ProgressingReason, "%s", running)
	conditions.MarkUnknown(hr, meta.ReadyCondition, meta.ProgressingReason, "%s", running)
	if err := p.save(ctx); err != nil {
		return 0, err
	}

	start := time.Now()
	failure := run(ctx, want, timeout.Duration)
	hr.Status.LastAttemptedReleaseAction = action
	hr.Status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: time.Since(start)}
	hr.Status.ObservedCommonMetadataDigest = metadataDigest(hr)
	hr.Status.ObservedPostRenderersDigest = postRenderersDigest(hr)

	// Helm stores nothing when it fails early, as on a template error.
	if helm.created != nil {
		p.record(helm.created, want.ociDigest)
	}
	if failure != nil {
		return p.fail(ctx, want, failure, helm.created)
	}
	if after, err := helm.last(); after == nil {
		return 0, cmp.Or(err, errors.New("the release has gone from Helm's storage"))
	}
	hr.Status.ClearFailures()
	return p.succeed(ctx, helm)
}

// noteAttempt records what is being tried, and forgets the failures of anything else.
func (p *pass) noteAttempt(want desired) {
	hr, status := p.hr, &p.hr.Status
	version, config := want.chart.Metadata.Version, valuesDigest(want.values)
	if helmv2.ShouldHandleResetRequest(hr) || status.LastAttemptedGeneration != hr.Generation ||
		status.LastAttemptedRevision != version || status.LastAttemptedConfigDigest != config {
		status.ClearFailures()
	}
	status.LastAttemptedGeneration = hr.Generation
	status.LastAttemptedRevision = version
	status.LastAttemptedConfigDigest = config
	status.LastAttemptedRevisionDigest = want.ociDigest
	status.StorageNamespace = hr.GetStorageNamespace()
}

// inSync reports whether Helm's release is one that we deployed, from the present input.
func (p *pass) inSync(release *releasev1.Release) bool {
	status := p.hr.Status
	ours := status.History.Latest()
	return release != nil && release.Info.Status == common.StatusDeployed &&
		ours != nil && ours.Version == release.Version &&
		ours.ChartVersion == status.LastAttemptedRevision && ours.ConfigDigest == status.LastAttemptedConfigDigest &&
		status.ObservedCommonMetadataDigest == metadataDigest(p.hr) &&
		status.ObservedPostRenderersDigest == postRenderersDigest(p.hr) && !failedTests(p.hr)
}

// exhausted reports whether the one attempt that RemediateOnFailure allows has failed.
func (p *pass) exhausted() bool {
	return p.hr.GetActiveRetry(false) == nil && p.hr.Status.InstallFailures+p.hr.Status.UpgradeFailures > 0
}

func (p *pass) succeed(ctx context.Context, h *helm) (time.Duration, error) {
	hr, latest := p.hr, p.hr.Status.History.Latest()
	reason, action := helmv2.UpgradeSucceededReason, helmv2.ReleaseActionUpgrade
	if latest.Version == 1 {
		reason = helmv2.InstallSucceededReason
		action = helmv2.ReleaseActionInstall
	}
	for _, condition := range []string{helmv2.ReleasedCondition, meta.ReadyCondition} {
		conditions.MarkTrue(hr, condition, reason, "Helm %s succeeded for release %s with chart %s",
			action, latest.FullReleaseName(), latest.VersionedChartName())
	}
	if hr.GetTest().Enable {
		return p.test(ctx, h)
	}
	conditions.Delete(hr, helmv2.TestSuccessCondition)
	conditions.Delete(hr, meta.ReconcilingCondition)
	return hr.GetRequeueAfter(), nil
}

// fail records a failed action. created is the release that Helm stored for it, or nil.
func (p *pass) fail(ctx context.Context, want desired, failure error, created *releasev1.Release) (time.Duration, error) {
	hr := p.hr
	reason := helmv2.UpgradeFailedReason
	if hr.Status.LastAttemptedReleaseAction == helmv2.ReleaseActionInstall {
		reason = helmv2.InstallFailedReason
	}
	for _, condition := range []string{helmv2.ReleasedCondition, meta.ReadyCondition} {
		conditions.MarkFalse(hr, condition, reason, "Helm %s failed for release %s/%s with chart %s@%s: %s",
			hr.Status.LastAttemptedReleaseAction, hr.GetReleaseNamespace(), hr.GetReleaseName(),
			want.chart.Name(), want.chart.Metadata.Version, strings.TrimSpace(failure.Error()))
	}
	hr.Status.Failures++
	if created != nil {
		hr.GetActiveRemediation().IncrementFailureCount(hr)
	}

	if queued, by := fluxcontroller.IsObjectEnqueued(ctx); queued && interruptible(ctx).Err() != nil {
		return 0, notReady(meta.HealthCheckCanceledReason,
			"New reconciliation triggered by %s/%s/%s", by.Kind, by.Namespace, by.Name).after(time.Second)
	}
	if created == nil && hr.GetActiveRetry(false) == nil {
		return 0, failure
	}
	return p.retryOrGiveUp(), nil
}

func (p *pass) retryOrGiveUp() time.Duration {
	retry := p.hr.GetActiveRetry(false)
	if retry == nil {
		return p.giveUp()
	}
	conditions.MarkReconciling(p.hr, meta.ProgressingWithRetryReason, "retrying after %s", retry.GetRetryInterval())
	return retry.GetRetryInterval()
}

// giveUp stalls the HelmRelease and leaves Helm's error in Ready.
func (p *pass) giveUp() time.Duration {
	hr := p.hr
	conditions.MarkStalled(hr, "RetriesExceeded", "Failed to %s after %d attempt(s)",
		hr.Status.LastAttemptedReleaseAction, hr.GetActiveRemediation().GetFailureCount(hr))
	return 0
}

func valuesDigest(values map[string]any) string {
	return chartutil.DigestValues(digest.Canonical, values).String()
}

func metadataDigest(hr *helmv2.HelmRelease) string {
	if hr.Spec.CommonMetadata == nil {
		return ""
	}
	text, _ := json.Marshal(hr.Spec.CommonMetadata) // maps of strings always marshal
	return digest.FromBytes(text).String()
}

func postRenderersDigest(hr *helmv2.HelmRelease) string {
	if hr.Spec.PostRenderers == nil {
		return ""
	}
	text, _ := json.Marshal(hr.Spec.PostRenderers) // strings always marshal
	return digest.FromBytes(text).String()
}
