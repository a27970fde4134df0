package aws

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// poll is the outcome of reading a stack once.
type poll struct {
	// stack is from the last look that succeeded, and counts only if known is set.
	stack
	known bool
	err   error
	began time.Time
}

// news is all of a poll that can change a decision.
func (p poll) news() poll {
	p.began = time.Time{}
	if p.err != nil {
		p.err = briefError{message: p.err.Error()}
	}
	return p
}

// observation judges e by a poll that follows its last write. again is the pause between two deletions.
func (p poll) observation(e engine.Entry, us owner, again time.Duration) (o engine.Observation) {
	r := readReceipt(e.Receipt)
	switch {
	case e.Removing && e.Pending == "" && r.Stack == "":
		// The removal found nothing to delete.
		return engine.Observation{Presence: engine.Absent}
	case !p.known:
	case !p.exists() || e.Removing && p.owner != us:
		if p.err == nil {
			o.Presence = engine.Absent
		}
	case e.Removing && !p.busy() && p.began.Sub(r.At) >= again:
		// What is seen to exist is removed again.
		o = engine.Observation{Presence: engine.Intact, Digest: e.Digest, Status: engine.Unready, Message: p.String(), Problem: p.problem()}
	case e.Removing, p.is(types.StackStatusDeleteInProgress):
		o = engine.Observation{Presence: engine.Terminating, Message: p.String(), Problem: p.problem()}
	default:
		o = p.judge(e.Digest, r, us)
	}
	if p.err != nil {
		// An error changes no status, and a timeout that it causes is not the revision's fault.
		o.NotStarted = true
		if problem := problemOf(p.err); o.Problem.Reason == "" || problem == noAccess && p.failedResource == "" {
			o.Problem = problem
		}
		if o.Message != "" {
			o.Message += "; "
		}
		o.Message += p.err.Error()
	}
	return o
}

func (s stack) judge(digest string, r receipt, us owner) engine.Observation {
	o := engine.Observation{Presence: engine.Intact, Digest: digest, Status: engine.Stalled, Message: s.String(), Problem: s.problem()}
	switch {
	case s.busy():
		o.Status = engine.Working
	case !s.owner.namesake(us):
		o.Message = s.foreign().Message
		o.Problem = s.foreign().Problem
		return o
	case s.stamp() == r.Unchanged:
		o = engine.Observation{Presence: engine.Intact, Digest: digest, Status: engine.Ready}
	case s.succeeded(), s.is(types.StackStatusUpdateRollbackComplete) && s.token != "" && s.token != r.Token:
		// Someone else's update that was rolled back has left the stack as it was.
		o = engine.Observation{Presence: engine.Intact, Digest: s.digest, Status: engine.Ready}
		if s.owner != us {
			o.Presence = engine.Edited
		}
	case s.is(types.StackStatusUpdateRollbackFailed, types.StackStatusDeleteFailed):
		o.Degraded = s.String()
	}
	if s.succeeded() || strings.HasPrefix(string(s.status), "UPDATE_") {
		o.Objects = []string{s.id}
	}
	return o
}
