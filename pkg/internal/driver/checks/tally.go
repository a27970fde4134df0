package checks

import (
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

const (
	shortestPause = time.Second
	longestPause  = 15 * time.Second
	// answersWanted is how often a metric is asked for within its time, as far as the pauses allow.
	answersWanted = 10
)

// tally is how far one run of a metric check has come.
type tally struct {
	check model.MetricCheck
	// held is the time between good answers that followed one another.
	held time.Duration
	// value is the last answer. at is its time, and is zero unless the last question was answered.
	value float64
	at    time.Time
	// errors counts the questions since the last answer, and err is that of the last.
	errors int
	err    error
}

// after returns the tally with the answer to one more question.
func (t tally) after(value float64, err error, now time.Time) tally {
	if err != nil {
		return tally{check: t.check, held: t.held, errors: t.errors + 1, err: err}
	}
	next := tally{check: t.check, held: t.held, value: value, at: now}
	// After a longer gap the server has stood still, and has seen nothing of that time.
	if gap := now.Sub(t.at); !t.at.IsZero() && gap <= t.pause()+askTimeout {
		next.held += gap
	}
	return next
}

// pause is the time until the next question.
func (t tally) pause() time.Duration {
	return min(max(t.check.For.Duration/answersWanted, shortestPause*time.Duration(1+t.errors)), longestPause)
}

// breach says which bound the last answer is beyond, if any.
func (t tally) breach() string {
	switch {
	case t.at.IsZero():
	case t.check.Min != nil && t.value < *t.check.Min:
		return fmt.Sprintf("the query gives %v, which is below the min of %v", t.value, *t.check.Min)
	case t.check.Max != nil && t.value > *t.check.Max:
		return fmt.Sprintf("the query gives %v, which is above the max of %v", t.value, *t.check.Max)
	}
	return ""
}

func (t tally) observation() engine.Observation {
	o := engine.Observation{Presence: engine.Intact, Status: engine.Working, Inconclusive: true}
	o.Problem = engine.Problem{
		Reason: v1alpha1.ReasonInconclusiveCheck, IfLate: true, Summary: "the metric had no bad answer, but too little time to pass",
		Remedy: "raise the timeout if it is too short, and run: " + engine.RetryCommand,
	}
	progress := fmt.Sprintf("has held for %s of %s", t.held.Truncate(time.Second), t.check.For.Duration)
	switch breach := t.breach(); {
	case t.err != nil:
		o.Message = "no answer: " + t.err.Error()
		if t.held > 0 {
			o.Message += "; " + progress
		}
		o.Problem = engine.Problem{
			Reason: v1alpha1.ReasonInconclusiveCheck, Summary: "the metric has no answer, which says nothing against the revision",
			Remedy: "correct the query, or mend Prometheus; if the revision has timed out, then run: " + engine.RetryCommand,
		}
	case t.at.IsZero():
		o.Message = "asking Prometheus"
	case breach != "":
		o = engine.Observation{Presence: engine.Intact, Status: engine.Stalled, Message: breach, Problem: engine.Problem{
			Reason: v1alpha1.ReasonFailedCheck, Summary: breach,
			Remedy: "correct what it measures, or its bound; to measure again, run: " + engine.RetryCommand,
		}}
	case t.held >= t.check.For.Duration:
		o = engine.Observation{Presence: engine.Intact, Status: engine.Ready, Message: fmt.Sprintf("passed, at %.6g", t.value)}
	default:
		o.Message = fmt.Sprintf("%s, now at %.6g", progress, t.value)
	}
	return o
}
