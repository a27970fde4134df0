package why

import (
	batchv1 "k8s.io/api/batch/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// check follows the Job of a check's present run, which its receipt names. Of a metric, the driver has told all.
func (t tracer) check() finding {
	runs := all(t.facts, func(job *batchv1.Job) bool { return job.Name == string(t.Receipt) })
	switch {
	case t.Pending != "":
		return recognize(t.Message, writeRules)
	case len(runs) == 0:
		return known(t.Problem)
	}
	f := t.job(runs[0])
	if f.reason == v1alpha1.ReasonFailedJob {
		f.reason = v1alpha1.ReasonFailedCheck
		if f.container == nil && t.Erred() {
			f.next = t.Problem.Remedy
		}
	}
	return f
}
