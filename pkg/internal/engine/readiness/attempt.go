package readiness

import (
	"regexp"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Skew is how far the cluster's clocks may be behind the server's.
const Skew = 5 * time.Second

// Attempt is what Flux is busy with. It is zero if there is none.
type Attempt struct {
	Timeout time.Duration
	// Outdated is set if it began before the present spec, or before the last request for another.
	Outdated bool
}

// running matches how Flux announces a Helm action or a Kustomization's health checks.
var running = regexp.MustCompile(`^Running (?:'(\w+)' action|health checks for revision \S+) with (?:a )?timeout of (\S+)$`)

// AttemptOf reads a HelmRelease or a Kustomization. Anything else has no attempts.
func AttemptOf(obj metav1.Object, now time.Time) Attempt {
	switch o := obj.(type) {
	case *helmv2.HelmRelease:
		if c, timeout := announced(o.Status.Conditions); timeout > 0 && !o.Spec.Suspend {
			// Flux notes these and the generation as an attempt begins, a moment after it has announced that.
			if c.ObservedGeneration == o.Generation && now.Sub(c.LastTransitionTime.Time) < noted {
				return Attempt{Timeout: timeout}
			}
			reset, force := o.Annotations[helmv2.ResetRequestAnnotation], o.Annotations[helmv2.ForceRequestAnnotation]
			pending := reset != "" && reset != o.Status.LastHandledResetAt || force != "" && force != o.Status.LastHandledForceAt
			return Attempt{timeout, pending || o.Status.LastAttemptedGeneration != o.Generation}
		}
		if windingDown(o) {
			return Attempt{windDown, true}
		}
	case *kustomizev1.Kustomization:
		if c, timeout := announced(o.Status.Conditions); timeout > 0 && !o.Spec.Suspend {
			requested, _ := meta.ReconcileAnnotationValue(o.Annotations)
			at, _ := time.Parse(time.RFC3339Nano, requested) // One that is no time is never the later.
			pending := requested != o.Status.LastHandledReconcileAt && c.LastTransitionTime.Time.Before(at.Truncate(time.Second))
			return Attempt{timeout, pending || c.ObservedGeneration != o.Generation}
		}
	}
	return Attempt{}
}

// noted allows for that moment, and for a time that has only whole seconds.
const noted = 3 * time.Second

// windDown is how long helm-controller pauses after an attempt during which the spec has changed.
const windDown = 10 * time.Second

// windingDown reports whether such an attempt has ended, and was stamped with the generation that has yet to be tried.
func windingDown(hr *helmv2.HelmRelease) bool {
	ready := apimeta.FindStatusCondition(hr.Status.Conditions, meta.ReadyCondition)
	if ready == nil || hr.Spec.Suspend || ready.ObservedGeneration != hr.Generation || hr.Status.LastAttemptedGeneration == hr.Generation {
		return false
	}
	return ready.Reason == meta.HealthCheckCanceledReason || slices.Contains(outcomes, ready.Reason)
}

// announced finds the condition that tells of an attempt under way. The timeout is zero if there is none.
func announced(conditions []metav1.Condition) (metav1.Condition, time.Duration) {
	c := apimeta.FindStatusCondition(conditions, meta.ReconcilingCondition)
	if c == nil || c.Status != metav1.ConditionTrue || c.Reason != meta.ProgressingReason {
		return metav1.Condition{}, 0
	}
	match := running.FindStringSubmatch(c.Message)
	if match == nil {
		return *c, 0
	}
	// The announcement outlasts an install or upgrade that fails before Helm has stored anything.
	releases := match[1] == string(helmv2.ReleaseActionInstall) || match[1] == string(helmv2.ReleaseActionUpgrade)
	if releases && apimeta.IsStatusConditionFalse(conditions, meta.ReadyCondition) {
		return *c, 0
	}
	timeout, _ := time.ParseDuration(match[2]) // Without a timeout, a wait would have no bound.
	return *c, timeout
}

// NeverDeployed reports whether obj is a HelmRelease that shows no success so far. Only Helm's storage proves that there was none.
func NeverDeployed(obj metav1.Object) bool {
	hr, ok := obj.(*helmv2.HelmRelease)
	return ok && !slices.ContainsFunc(hr.Status.History, func(s *helmv2.Snapshot) bool {
		return s.Status == "deployed" || s.Status == "superseded"
	})
}

// UpgradedInstall reports whether hr was first installed after a time, and has been upgraded since.
func UpgradedInstall(hr *helmv2.HelmRelease, since time.Time) bool {
	history := hr.Status.History
	return len(history) > 0 && history[0].Version > 1 && !history[0].FirstDeployed.Time.Before(since.Add(-Skew))
}
