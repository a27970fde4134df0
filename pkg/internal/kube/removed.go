package kube

import (
	"maps"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// jobMemory outlasts any deadline, and the pause of a daily CronJob.
const jobMemory = 25 * time.Hour

// RemovedJobs holds the last that a watch has seen of Jobs, which can be gone the moment that they end. The zero value is ready.
type RemovedJobs struct {
	mu    sync.Mutex
	jobs  map[string]map[string]*batchv1.Job
	swept time.Time
}

// In lists those of the namespaces. Each has a deletion timestamp.
func (r *RemovedJobs) In(namespaces []string) (jobs []*batchv1.Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, namespace := range namespaces {
		jobs = slices.AppendSeq(jobs, maps.Values(r.jobs[namespace]))
	}
	return jobs
}

// note ignores all but a Job that a release can have.
func (r *RemovedJobs) note(item any) {
	job, ok := item.(*batchv1.Job)
	if !ok || contents.Remembered(job) == "" {
		return
	}
	job = job.DeepCopy()
	job.DeletionTimestamp = new(metav1.Now())

	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.swept) > time.Hour {
		r.sweep()
	}
	if r.jobs[job.Namespace] == nil {
		r.jobs[job.Namespace] = map[string]*batchv1.Job{}
	}
	// A CronJob can drop an old run after a newer one.
	name := contents.Remembered(job)
	if last := r.jobs[job.Namespace][name]; last == nil || !job.CreationTimestamp.Before(&last.CreationTimestamp) {
		r.jobs[job.Namespace][name] = job
	}
}

func (r *RemovedJobs) sweep() {
	left := map[string]map[string]*batchv1.Job{}
	for namespace, jobs := range r.jobs {
		maps.DeleteFunc(jobs, func(_ string, job *batchv1.Job) bool { return time.Since(job.DeletionTimestamp.Time) > jobMemory })
		if len(jobs) > 0 {
			left[namespace] = jobs
		}
	}
	r.jobs = left
	r.swept = time.Now()
}
