package aws

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// sight is the outcome of a look at a stack.
type sight struct {
	// stack is from the last look that succeeded, and counts only if known is set.
	stack
	known bool
	err   error
	began time.Time
}

// news is all of a sight that can change a decision.
func (s sight) news() sight {
	if s.began = (time.Time{}); s.err != nil {
		s.err = briefError{message: s.err.Error()}
	}
	return s
}

// observation judges e by a sight that follows its last write. again is the pause between two deletions.
func (s sight) observation(e rollout.Entry, us owner, again time.Duration) (o rollout.Observation) {
	r := readReceipt(e.Receipt)
	switch {
	case e.Removing && e.Due == "" && r.Stack == "":
		// The removal found nothing to delete.
		return rollout.Observation{Presence: rollout.Absent}
	case !s.known:
	case !s.exists() || e.Removing && s.owner != us:
		if s.err == nil {
			o.Presence = rollout.Absent
		}
	case e.Removing && !s.busy() && s.began.Sub(r.At) >= again:
		// What is seen to exist is removed again.
		o = rollout.Observation{Presence: rollout.Intact, Digest: e.Digest, Verdict: rollout.Unready, Message: s.String()}
	case e.Removing, s.is(types.StackStatusDeleteInProgress):
		o = rollout.Observation{Presence: rollout.Terminating, Message: s.String()}
	default:
		o = s.judge(e.Digest, r, us)
	}
	if s.err != nil {
		// An error changes no verdict, and a timeout that it causes is not the revision's fault.
		o.Message, o.Unheeded = strings.TrimPrefix(o.Message+"; "+s.err.Error(), "; "), true
	}
	return o
}

func (s stack) judge(digest string, r receipt, us owner) rollout.Observation {
	o := rollout.Observation{Presence: rollout.Intact, Digest: digest, Verdict: rollout.Stalled, Message: s.String()}
	switch {
	case s.busy():
		o.Verdict = rollout.Working
	case !s.owner.namesake(us):
		o.Message = s.foreign()
		return o
	case s.stamp() == r.Unchanged:
		o.Verdict, o.Message = rollout.Ready, ""
	case s.succeeded(), s.is(types.StackStatusUpdateRollbackComplete) && s.token != "" && s.token != r.Token:
		// Someone else's update that was rolled back has left the stack as it was.
		o.Verdict, o.Message, o.Digest = rollout.Ready, "", s.digest
		if s.owner != us {
			o.Presence = rollout.Edited
		}
	case s.is(types.StackStatusUpdateRollbackFailed, types.StackStatusDeleteFailed):
		o.Unwell = s.String()
	}
	if s.succeeded() || strings.HasPrefix(string(s.status), "UPDATE_") {
		o.Holds = []string{s.id}
	}
	return o
}
