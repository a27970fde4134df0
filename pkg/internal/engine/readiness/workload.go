package readiness

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

const notObserved = "has not been picked up by Kubernetes yet"

func deployment(d *appsv1.Deployment) (s State) {
	status, wanted := d.Status, ptr.Deref(d.Spec.Replicas, 1)
	has := func(kind appsv1.DeploymentConditionType, is corev1.ConditionStatus, reason string) bool {
		return slices.ContainsFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool {
			return c.Type == kind && c.Status == is && c.Reason == reason
		})
	}
	outdated := status.UpdatedReplicas < status.Replicas
	s.Unavailable = lacking(status.ReadyReplicas, wanted, "ready")
	if outdated {
		// Old Pods that still serve must not hide new ones that never start.
		s.Unavailable = lacking(status.ReadyReplicas, max(wanted, status.Replicas), "ready")
	}
	if status.UpdatedReplicas < wanted && has(appsv1.DeploymentReplicaFailure, corev1.ConditionTrue, "FailedCreate") {
		s.Fault = "cannot create its Pods"
	}

	undone := cmp.Or(s.Fault, s.Unavailable, lacking(status.UpdatedReplicas, max(wanted, status.Replicas), "updated"),
		lacking(status.AvailableReplicas, wanted, "available"))
	switch {
	case status.ObservedGeneration < d.Generation:
		s.NotRunning = pending(notObserved)
	case undone == "":
	case d.Spec.Paused && (outdated || status.UpdatedReplicas < wanted):
		s.NotRunning = pending("is paused, so its Pods do not get the new spec")
		s.NotRunningCause = Paused
	case has(appsv1.DeploymentProgressing, corev1.ConditionFalse, "ProgressDeadlineExceeded"):
		// The condition can outlast its spec for a moment.
		s.NotRunning = Result{Status: engine.Failing, Message: undone + ", with its progress deadline exceeded"}
		s.NotRunningCause = PodsFailed
	default:
		s.NotRunning = pending(undone)
	}
	return s
}

func statefulSet(set *appsv1.StatefulSet) State {
	wanted, strategy := ptr.Deref(set.Spec.Replicas, 1), set.Spec.UpdateStrategy
	// A partition is part of the spec: the Pods below it are meant to stay as they are.
	partition := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	return podSet{
		observed: set.Status.ObservedGeneration >= set.Generation,
		onDelete: strategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		unready:  lacking(set.Status.ReadyReplicas, wanted, "ready"),
		outdated: lacking(set.Status.UpdatedReplicas, wanted-partition, "updated"),
	}.state()
}

func daemonSet(set *appsv1.DaemonSet) State {
	wanted := set.Status.DesiredNumberScheduled
	return podSet{
		observed: set.Status.ObservedGeneration >= set.Generation,
		onDelete: set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
		unready:  lacking(set.Status.NumberReady, wanted, "ready"),
		outdated: lacking(set.Status.UpdatedNumberScheduled, wanted, "updated"),
	}.state()
}

// podSet is what a StatefulSet and a DaemonSet have in common.
type podSet struct {
	observed, onDelete bool
	unready, outdated  string
}

func (set podSet) state() State {
	s := State{Unavailable: set.unready}
	switch {
	case !set.observed:
		s.NotRunning = pending(notObserved)
	case set.unready != "":
		s.NotRunning = pending(set.unready)
	case set.outdated != "" && set.onDelete:
		s.NotRunning = pending(set.outdated + ", because its update strategy is OnDelete")
		s.NotRunningCause = UpdatesOnDelete
	case set.outdated != "":
		s.NotRunning = pending(set.outdated)
	}
	return s
}

func lacking(have, wanted int32, what string) string {
	if have >= wanted {
		return ""
	}
	return fmt.Sprintf("has %d of %d Pods %s", have, wanted, what)
}
