package readiness

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// JobEnd returns the condition with which a Job has ended, Pods and all. It is zero until then.
func JobEnd(j *batchv1.Job) batchv1.JobCondition {
	for _, c := range j.Status.Conditions {
		if c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) {
			return c
		}
	}
	return batchv1.JobCondition{}
}

// ending returns the condition that has decided a Job. Its type is Complete or Failed, or empty while there is none.
func ending(j *batchv1.Job) batchv1.JobCondition {
	for _, c := range j.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete, c.Type == batchv1.JobSuccessCriteriaMet:
			return batchv1.JobCondition{Type: batchv1.JobComplete}
		case c.Type == batchv1.JobFailed, c.Type == batchv1.JobFailureTarget:
			c.Type = batchv1.JobFailed
			return c
		}
	}
	return batchv1.JobCondition{}
}

// job judges one that exists, or the last that was seen of one that has a deletion timestamp.
func job(j *batchv1.Job) State {
	switch end := ending(j); {
	case end.Type == batchv1.JobComplete, end.Type == "" && ptr.Deref(j.Spec.Suspend, false):
		return State{}
	case end.Type == batchv1.JobFailed && j.DeletionTimestamp != nil:
		return Failed(engine.Stalled, GoneFailed, phrase.Clause("failed, and was removed", end.Reason))
	case end.Type == batchv1.JobFailed:
		return Failed(engine.Stalled, PodsFailed, phrase.Clause("failed", end.Reason))
	case j.DeletionTimestamp != nil:
		return State{
			NotRunning:      Result{Status: engine.Failing, Message: "is gone, and nothing shows that it succeeded"},
			NotRunningCause: GoneUnfinished,
		}
	}
	return State{NotRunning: pending("has not finished")}
}

// jobFailures are the reasons of the events with which Kubernetes gives a Job up.
var jobFailures = []string{
	batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
	batchv1.JobReasonMaxFailedIndexesExceeded, batchv1.JobReasonFailedIndexes,
}

// JobFromEvents is what the events of Jobs of one name tell of the last of them, which is gone. It is nil if there are none.
func JobFromEvents(events []corev1.Event) *batchv1.Job {
	if len(events) == 0 {
		return nil
	}
	// An event's name ends in its time, which is finer than its timestamps.
	last := slices.MaxFunc(events, func(a, b corev1.Event) int {
		return cmp.Or(a.LastTimestamp.Compare(b.LastTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	of := last.InvolvedObject
	j := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: of.Namespace, Name: of.Name, UID: of.UID, DeletionTimestamp: &last.LastTimestamp},
	}
	for _, e := range events {
		switch {
		case e.InvolvedObject.UID != of.UID:
		case e.Reason == "Completed":
			j.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
		case slices.Contains(jobFailures, e.Reason):
			j.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue, Reason: e.Reason}}
		}
	}
	return j
}

// hastyTTL is in seconds. With less, a Job can be gone before its CronJob has noted that it succeeded.
const hastyTTL = 30

// CronJob judges one by the last of its runs that has ended. runs are its Jobs, as far as they are known.
func CronJob(c *batchv1.CronJob, runs []*batchv1.Job) State {
	var last *batchv1.Job
	for _, run := range runs {
		if ending(run).Type != "" && (last == nil || !run.CreationTimestamp.Before(&last.CreationTimestamp)) {
			last = run
		}
	}
	scheduled, succeeded := c.Status.LastScheduleTime, ptr.Deref(c.Status.LastSuccessfulTime, metav1.Time{})
	noted := ptr.Deref(c.Spec.JobTemplate.Spec.TTLSecondsAfterFinished, hastyTTL) >= hastyTTL
	// The Job of the last scheduled run may be gone, as with failedJobsHistoryLimit: 0.
	gone := scheduled != nil && !slices.ContainsFunc(runs, func(run *batchv1.Job) bool { return !run.CreationTimestamp.Before(scheduled) })
	switch {
	case ptr.Deref(c.Spec.Suspend, false):
	case last != nil && ending(last).Type == batchv1.JobFailed && succeeded.Before(&last.CreationTimestamp):
		return State{Fault: "failed in its last run, Job/" + last.Name, Cause: LastRunFailed}
	case gone && noted && len(c.Status.Active) == 0 && succeeded.Before(scheduled):
		return State{Fault: "failed in its last run", Cause: LastRunFailed}
	}
	return State{}
}
