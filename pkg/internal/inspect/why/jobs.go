package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func isHook(obj client.Object) bool { return tree.HookEvents(obj) != "" }

// hooks follows those among the objects that were made since a time, because Helm leaves those of earlier attempts.
func (t tracer) hooks(objects []client.Object, since time.Time) finding {
	var candidates []finding
	for _, obj := range objects {
		if !isHook(obj) || obj.GetDeletionTimestamp() != nil || before(obj.GetCreationTimestamp().Time, since) {
			continue
		}
		switch o := obj.(type) {
		case *batchv1.Job:
			candidates = append(candidates, t.job(o))
		case *corev1.Pod:
			if o.Status.Phase != corev1.PodSucceeded {
				candidates = append(candidates, t.task(o, t.pod(o), batchv1.JobCondition{}))
			}
		}
	}
	return t.tooEarly(best(candidates...))
}

// tooEarly corrects the finding for a hook that lacks an object of its own chart.
func (t tracer) tooEarly(f finding) finding {
	if len(f.evidence) == 0 {
		return f
	}
	root := f.evidence[len(f.evidence)-1].Message
	for _, o := range t.Releases[t.ID].Listed {
		if strings.Contains(root, fmt.Sprintf("%s %q not found", strings.ToLower(o.Kind), o.Name)) {
			f.summary = fmt.Sprintf("a hook needs %s %s, which does not exist until Helm has run the hook", o.Kind, o.Name)
			f.next = "make that " + o.Kind + " a hook too, with a lower helm.sh/hook-weight, or run the hook after the release"
		}
	}
	return f
}

// cronJob follows the newest run, and else the last that has ended. Neither holds a release up.
func (t tracer) cronJob(c *batchv1.CronJob) finding {
	runs := owned[*batchv1.Job](t.facts, c)
	if !t.settled() || len(runs) == 0 || ptr.Deref(c.Spec.Suspend, false) {
		return finding{}
	}
	name := "CronJob/" + c.Name
	if i := slices.IndexFunc(runs, hasEnded); i >= 0 && readiness.CronJob(c, runs).Fault != "" {
		f := t.job(runs[i])
		f.summary = phrase.Clause("the last run of CronJob "+c.Name+" has failed", f.summary)
		return f.from(name, "failed in its last run")
	}
	// The run before may still hold the newest one back.
	for _, run := range slices.DeleteFunc(runs, hasEnded) {
		if f := t.job(run); f.reason != "" && f.certainty == sure && f.reason != v1alpha1.ReasonFailedJob {
			f.summary = phrase.Clause("a run of CronJob "+c.Name+" cannot start", f.summary)
			return f.from(name, "has a run that has not finished")
		}
	}
	return finding{}
}

func hasEnded(job *batchv1.Job) bool { return readiness.JobEnd(job).Type != "" }

func (t tracer) job(job *batchv1.Job) finding {
	end := readiness.JobEnd(job)
	if end.Type == batchv1.JobComplete {
		return finding{}
	}
	// Each Pod is an attempt, and only the last one counts.
	var f finding
	if pods := owned[*corev1.Pod](t.facts, job); len(pods) > 0 && pods[0].Status.Phase != corev1.PodSucceeded {
		f = t.pod(pods[0])
	}
	if f.reason == "" && job.Status.Active == 0 {
		f = best(t.uncreated(job, time.Time{}), f)
	}
	if f.reason == "" && end.Type == "" && ptr.Deref(job.Spec.Suspend, false) {
		f = finding{
			reason: v1alpha1.ReasonPaused, certainty: ifLate,
			summary: "Job " + job.Name + " is suspended", next: "take suspend out of its spec",
		}
	}
	return t.task(job, f, end).from("Job/"+job.Name, cmp.Or(phrase.Clause(end.Reason, end.Message), "has not finished"))
}

// task words the finding for a Job or a hook's Pod. One that cannot start, or runs out of memory, keeps that reason.
func (t tracer) task(obj client.Object, f finding, end batchv1.JobCondition) finding {
	reason, what := v1alpha1.ReasonFailedJob, "Job "+obj.GetName()
	switch events := tree.HookEvents(obj); {
	case strings.HasPrefix(events, "test"):
		reason = v1alpha1.ReasonFailedTest
		what = "Helm test " + obj.GetName()
	case events != "":
		reason = v1alpha1.ReasonFailedHook
		what = "hook " + obj.GetName()
	}
	switch {
	case end.Reason == batchv1.JobReasonDeadlineExceeded && (f.reason == "" || f.reason == v1alpha1.ReasonCrashLoop):
		f.summary = what + " did not finish within its activeDeadlineSeconds"
		f.next = "raise that deadline, or make it quicker; Kubernetes deletes the Pods of such a Job, with their logs"
	case f.reason == v1alpha1.ReasonCrashLoop, f.reason == "" && end.Type == batchv1.JobFailed:
		f.summary = phrase.Clause(what+" fails", f.summary)
		f.next = cmp.Or(f.next, "its Pods are gone; give it restartPolicy: Never to keep them and their logs, and run: $retry")
	case f.reason == "":
		f.certainty = ifLate
		f.summary = what + " has not finished"
		f.next = "see what it waits for, with: $logs; if it only needs more time, raise the timeout"
	default:
		return f
	}
	f.reason = reason
	return f
}
