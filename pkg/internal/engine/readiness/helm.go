package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// HelmRelease judges a release against the source of its chart, which may be nil.
func HelmRelease(hr *helmv2.HelmRelease, chart *Source) Result {
	attempted := hr.Status.LastAttemptedGeneration == hr.Generation
	s := status{
		Object: hr, controller: "helm-controller", noun: "helmrelease", suspended: hr.Spec.Suspend, released: attempted && succeeded(hr),
		observed: hr.Status.ObservedGeneration, handled: hr.Status.LastHandledReconcileAt, conditions: hr.Status.Conditions,
	}
	if result, ok := s.idle(); ok {
		return result
	}
	ready, isReady := s.settled(meta.ReadyCondition)

	if stalled, ok := s.settled(meta.StalledCondition); ok {
		// Stalled only counts the attempts. Released has the cause, and Ready a rollback's outcome.
		cause := ready.Message
		if released := s.condition(helmv2.ReleasedCondition); released.Status == metav1.ConditionFalse {
			cause = released.Message
		}
		message := withRemedy(hr, cmp.Or(cause, stalled.Message))
		remediated := s.condition(helmv2.RemediatedCondition).Status == metav1.ConditionTrue
		if stalled.Reason == "RetriesExceeded" && !remediated && interrupted(hr, ready.Reason, cause) {
			return Result{Status: engine.Expired, Message: message}
		}
		return Result{Status: engine.Stalled, Message: message}
	}

	if result, ok := s.unfetched(chart, ready); ok {
		return result
	}
	switch {
	case isReady && attempted && IgnoresDigest(hr):
		return Result{
			Status: engine.Expired, Message: "helm-controller does not upgrade for other content at the same version, and will be made to",
		}
	case isReady && attempted && deployed(hr, chart):
		return Result{Status: engine.Ready, Message: ready.Message}
	case ready.Status != metav1.ConditionFalse || ready.Reason == meta.HealthCheckCanceledReason:
		return s.working()
	case !attempted && slices.Contains(outcomes, ready.Reason):
		// An attempt at an older spec has ended, and was stamped with the new generation.
		return Result{Status: engine.Working, Message: "waiting for helm-controller to finish with the previous spec"}
	case attempted && hr.Status.InstallFailures+hr.Status.UpgradeFailures > 0, awaitsSource(ready):
		// Flux has attempts left that the user asked for, or waits for a source that is judged by itself.
		return Result{Status: engine.Unready, Message: withRemedy(hr, ready.Message)}
	}
	return retried(withRemedy(hr, ready.Message))
}

// outcomes are the reasons with which an attempt can end short of Ready.
var outcomes = []string{
	helmv2.InstallFailedReason, helmv2.UpgradeFailedReason, helmv2.TestFailedReason,
	helmv2.RollbackSucceededReason, helmv2.RollbackFailedReason, helmv2.UninstallSucceededReason, pendingRelease,
}

// pendingRelease is the reason after Flux has unlocked a release whose attempt was cut off.
const pendingRelease = "PendingRelease"

// deployed reports whether Helm's newest release is of the chart that the source has now.
func deployed(hr *helmv2.HelmRelease, chart *Source) bool {
	// Latest sorts in place, and hr may be shared.
	latest := hr.Status.History.DeepCopy().Latest()
	revision := chart.Revision()
	if latest == nil || latest.Status != "deployed" || revision == "" {
		return false
	}
	if fromOCIRepository(hr) {
		return latest.OCIDigest != "" && strings.HasSuffix(revision, latest.OCIDigest)
	}
	// The version in a Chart.yaml need not be spelt as its tag or its entry in an index is. Such a source has no other.
	return latest.ChartVersion == revision || chart.exact() && latest.ChartVersion == hr.Status.LastAttemptedRevision
}

// succeeded reports whether the last attempt has ended well.
func succeeded(hr *helmv2.HelmRelease) bool {
	latest := hr.Status.History.DeepCopy().Latest()
	return latest != nil && latest.Status == "deployed" && hr.Status.InstallFailures+hr.Status.UpgradeFailures == 0 &&
		apimeta.IsStatusConditionTrue(hr.Status.Conditions, helmv2.ReleasedCondition)
}

// IgnoresDigest reports whether Flux has seen another digest than the one that it released, and has left it at that.
// So it does with the gate DisableChartDigestTracking, which shows in a version that lacks the digest.
func IgnoresDigest(hr *helmv2.HelmRelease) bool {
	seen := hr.Status.LastAttemptedRevisionDigest
	hash := seen[strings.LastIndex(seen, ":")+1:]
	if hash == "" || strings.HasSuffix(hr.Status.LastAttemptedRevision, fmt.Sprintf("+%.12s", hash)) {
		return false
	}
	return succeeded(hr) && !strings.HasSuffix(hr.Status.History.DeepCopy().Latest().OCIDigest, hash)
}

// interrupted reports whether the last attempt ran out of time or was cut off, rather than failed.
func interrupted(hr *helmv2.HelmRelease, reason, cause string) bool {
	timeout := hr.GetUpgrade().GetTimeout(hr.GetTimeout())
	if hr.Status.LastAttemptedReleaseAction == helmv2.ReleaseActionInstall {
		timeout = hr.GetInstall().GetTimeout(hr.GetTimeout())
	}
	took := hr.Status.LastAttemptedReleaseActionDuration
	return took != nil && took.Duration >= timeout.Duration ||
		reason == pendingRelease || reason == meta.HealthCheckCanceledReason || mayHeal(cause)
}

// withRemedy explains the one failure that Flux itself puts into a sound chart.
func withRemedy(hr *helmv2.HelmRelease, message string) string {
	version := hr.Status.LastAttemptedRevision
	_, digest, appended := strings.Cut(version, "+")
	_, complaint, invalid := strings.Cut(message, "Invalid value")
	if !fromOCIRepository(hr) || !appended || !invalid || !strings.Contains(complaint, version) {
		return message
	}
	return fmt.Sprintf("%s (Flux appends the digest +%s to the version of a chart from an oci source, and a label "+
		"cannot hold it; use a helmRepository source with the same oci:// URL)", message, digest)
}

func fromOCIRepository(hr *helmv2.HelmRelease) bool {
	return hr.Spec.ChartRef != nil && hr.Spec.ChartRef.Kind == sourcev1.OCIRepositoryKind
}
