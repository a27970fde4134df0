package contents

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func isJob(o v1alpha1.Object) bool { return o.Group == batchv1.GroupName && o.Kind == kindJob }

// Remembered gives the name under which to remember a Job that is gone, in place of the last of
// that name. It is empty for one that can say nothing of a release.
func Remembered(job *batchv1.Job) string {
	l, _ := Read(job)
	switch owner := l.owner(); {
	case owner.Kind == "CronJob":
		return owner.String()
	case owner.Kind == "" && (len(l.parents()) > 0 || job.Annotations[annotationHook] != ""):
		return l.String()
	}
	return ""
}

// due reports whether Flux has applied a release that is being verified since it was written. A change need not lead to a Helm upgrade.
func (h HealthCheck) due(id engine.ID) bool {
	written := h.Inventory[id].UnverifiedSince
	return h.verifying(id) && !written.IsZero() && !h.Observed[id].Applied.Before(written.Add(-readiness.Skew))
}

// goneJob judges a Job that has removed itself, or was removed. remains is nil, or what the cluster still has of it.
func (h HealthCheck) goneJob(id engine.ID, o v1alpha1.Object, remains metav1.Object) state {
	if !h.due(id) {
		return state{}
	}
	s, since := state{object: o}, h.Inventory[id].UnverifiedSince.Add(-readiness.Skew)
	s.State = readiness.Object(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}})
	if remains != nil && !remains.GetDeletionTimestamp().Time.Before(since) {
		s.State = readiness.Object(remains)
	}
	// The watch is surer than events, which can be lost. But those may be of a later Job, which it has yet to see.
	for _, job := range h.Removed {
		same := job.Namespace == o.Namespace && job.Name == o.Name && (remains == nil || remains.GetUID() == job.UID)
		if same && !job.DeletionTimestamp.Time.Before(since) {
			s.State = readiness.Object(job)
		}
	}
	s.damaged = s.NotRunning.Status != ""
	return s
}

// hooks judges those that Helm's last attempt has made. Helm takes one that is gone for one that has succeeded.
func (h HealthCheck) hooks(id engine.ID) (states []state) {
	if id.Kind() != helmv2.HelmReleaseKind || !h.due(id) {
		return nil
	}
	for _, job := range h.jobs() {
		events := strings.Split(job.Annotations[annotationHook], ",")
		released := slices.ContainsFunc(events, func(event string) bool {
			return strings.HasSuffix(strings.TrimSpace(event), "-install") || strings.HasSuffix(strings.TrimSpace(event), "-upgrade")
		})
		if released && !job.CreationTimestamp.Time.Before(h.Observed[id].Applied) && h.hookOf(id, job) {
			s := state{object: v1alpha1.Object{Kind: kindJob, Name: job.Name}, hook: true, State: readiness.Object(job)}
			s.damaged = s.NotRunning.Status != "" && s.NotRunning.Status != engine.Working
			states = append(states, s)
		}
	}
	return states
}

// hookOf also knows a hook by the usual label of charts, because Flux does not label hooks under Helm 3's defaults.
func (h HealthCheck) hookOf(id engine.ID, job *batchv1.Job) bool {
	if _, labelled := job.Labels[labelGroups[id.Kind()]+"/name"]; labelled {
		return AppliedBy(job, h.Namespace, id)
	}
	return job.Namespace == h.Namespace && job.Labels["app.kubernetes.io/instance"] == specOf(h.Inventory[id].Node).ReleaseName
}

func (h HealthCheck) runsOf(cronJob *batchv1.CronJob) []*batchv1.Job {
	return slices.DeleteFunc(h.jobs(), func(job *batchv1.Job) bool {
		return !slices.ContainsFunc(job.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == cronJob.UID })
	})
}

// jobs lists those that are gone, and then those that exist.
func (h HealthCheck) jobs() []*batchv1.Job {
	jobs := slices.Clone(h.Removed)
	for _, l := range h.Live {
		if job, ok := l.meta.(*batchv1.Job); ok {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
