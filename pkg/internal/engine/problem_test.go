package engine_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestAProblemStaysAndGoesWithItsMessage(t *testing.T) {
	s := begin(t, release("app", "1"))
	s.does("apply app")
	first, second := engine.Problem{Reason: v1alpha1.ReasonQuota}, engine.Problem{Reason: v1alpha1.ReasonRejected}
	for _, c := range []struct{ seen, kept engine.Condition }{
		{engine.Condition{Status: engine.Unready, Message: "a", Problem: first}, engine.Condition{Message: "a", Problem: first}},
		{engine.Condition{Status: engine.Working}, engine.Condition{Message: "a", Problem: first}},
		{engine.Condition{Status: engine.Working, Message: "b"}, engine.Condition{Message: "b"}},
		{engine.Condition{Status: engine.Failing, Message: "c", Problem: second}, engine.Condition{Message: "c", Problem: second}},
		{engine.Condition{Status: engine.Working, Message: "d"}, engine.Condition{Message: "c", Problem: second}},
		{engine.Condition{Status: engine.Ready}, engine.Condition{}},
	} {
		o := s.observe("app")
		o.Status = c.seen.Status
		o.Message = c.seen.Message
		o.Problem = c.seen.Problem
		s.cached["app"] = o
		s.plan()
		got := s.in.State.Nodes["app"]
		if got.Message != c.kept.Message || got.Problem != c.kept.Problem || s.last.Report.Problems["app"] != c.kept.Problem {
			t.Errorf("after %+v: got %+v and %+v", c.seen, got, s.last.Report.Problems)
		}
	}
}
