package aws

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

const bucketFailed = "Bucket (AWS::S3::Bucket) failed: "

func TestFailedCreateIsExplainedAndRetried(t *testing.T) {
	s := newFixture(t)
	s.next(outcome{reason: "files already exists"})
	s.apply("A").fails("is ROLLBACK_COMPLETE: " + bucketFailed + "files already exists")
	s.explains(v1alpha1.ReasonCloudResource, "Bucket (AWS::S3::Bucket) has failed", "stackbridge retry")
	s.leaves(`CreateStack: ROLLBACK_COMPLETE "A"`)

	// A retry is one attempt.
	s.next(outcome{}, outcome{reason: "too many buckets"})
	s.apply("A").fails(bucketFailed + "too many buckets")
	s.leaves(`CreateStack DeleteStack CreateStack: ROLLBACK_COMPLETE "A"`)

	s.apply("A").ready()
	s.leaves(`CreateStack DeleteStack CreateStack DeleteStack CreateStack: CREATE_COMPLETE "A"`)
}

func TestWreckThatCannotBeDeleted(t *testing.T) {
	s := newFixture(t)
	s.next(outcome{reason: "no"}, outcome{reason: "in use"})
	s.apply("A").fails("no")
	s.apply("B").fails("is DELETE_FAILED: " + bucketFailed + "in use")
	s.apply("B").ready()
	s.leaves(`CreateStack DeleteStack DeleteStack CreateStack: CREATE_COMPLETE "B"`)
}

func TestFailedUpdateTellsItsOwnReason(t *testing.T) {
	s := newFixture(t)
	s.apply("A").ready()
	s.next(outcome{reason: "first"}, outcome{reason: "second"})
	s.apply("B").fails("is UPDATE_ROLLBACK_COMPLETE: " + bucketFailed + "first")
	s.apply("B").fails(bucketFailed + "second")

	// CloudFormation has gone back to A by itself, and says that there is nothing to do.
	s.apply("A").ready()
	calls := s.count(writeActions...)
	s.restart()
	s.apply("A").ready()
	if s.count(writeActions...) != calls {
		t.Error("an unchanged model was written")
	}
	s.apply("B").ready()
	s.leaves(`CreateStack UpdateStack UpdateStack UpdateStack: UPDATE_COMPLETE "B"`)
}

func TestFailedRollbackIsContinued(t *testing.T) {
	s := newFixture(t)
	s.apply("A").ready()
	s.next(outcome{"bad", "the queue is gone"}, outcome{reason: "still gone"})
	s.apply("B").fails("is UPDATE_ROLLBACK_FAILED: " + bucketFailed +
		"bad; in the rollback, Queue (AWS::SQS::Queue) failed: the queue is gone")
	s.explains(v1alpha1.ReasonCloudResource, "Bucket (AWS::S3::Bucket) has failed", "continue the rollback")
	s.apply("B").fails("still gone")
	s.apply("B").ready()
	s.leaves(`CreateStack UpdateStack ContinueUpdateRollback ContinueUpdateRollback UpdateStack: UPDATE_COMPLETE "B"`)
}

func TestRefusedTemplateFailsAtOnce(t *testing.T) {
	s := newFixture(t)
	s.refuse(invalid("Template format error"), "CreateStack")
	s.apply("A").fails("ValidationError: Template format error")
	s.explains(v1alpha1.ReasonCloudResource, "CloudFormation refuses the request", "correct the component")
	if n := s.count("CreateStack"); n != 1 {
		t.Errorf("it was sent %d times", n)
	}
	s.refuse(nil)
	s.apply("B").ready()
}

func TestDenialFailsIfItLasts(t *testing.T) {
	s := newFixture(t)
	s.refuse(forbidden, "CreateStack")
	s.apply("A").shows("AccessDenied")
	s.in.Now = s.in.Now.Add(engine.FailureGrace)
	s.fails("AccessDenied: not authorized")
	s.explains(v1alpha1.ReasonCloudAccess, "the server cannot act in AWS", "policy")
	s.refuse(nil)
	s.apply("A").ready()
}

func TestRefusalIsShownHoweverShortItsPause(t *testing.T) {
	s := newFixture(t)
	s.pace.quick = 0
	s.restart()
	s.refuse(throttled, "CreateStack")
	s.apply("A").shows("Throttling")
	s.refuse(nil)
	s.ready()
}

func TestHungStackTimesOut(t *testing.T) {
	s := newFixture(t)
	s.hang(true)
	s.apply("A").shows("is CREATE_IN_PROGRESS")
	deadline := s.in.Now.Add(stackTimeout)

	s.in.Now = deadline.Add(-time.Nanosecond)
	s.pass()
	if s.in.State.Phase != v1alpha1.PhaseProgressing || len(s.decision.Recheck) > 0 || !s.decision.RequeueAt.Equal(deadline) {
		t.Fatalf("just before its time: %+v", s.decision)
	}
	s.in.Now = deadline
	s.ends(v1alpha1.PhaseTimedOut)
	if !strings.HasSuffix(s.in.State.Message, "is CREATE_IN_PROGRESS: waiting for Bucket (AWS::S3::Bucket)") {
		t.Errorf("got %q", s.in.State.Message)
	}
	s.explains(v1alpha1.ReasonCloudResource, "Bucket (AWS::S3::Bucket) has not finished", "longer timeout")

	// A retry waits for the operation that is running.
	s.apply("A").shows("is CREATE_IN_PROGRESS")
	s.hang(false)
	s.ready()
	s.leaves(`CreateStack: CREATE_COMPLETE "A"`)
}

func TestTimeoutComesWhileAWSIsAway(t *testing.T) {
	s := newFixture(t)
	s.hang(true)
	s.apply("A").shows("is CREATE_IN_PROGRESS")
	s.refuse(throttled)
	s.in.Now = s.in.Now.Add(stackTimeout)
	s.ends(v1alpha1.PhaseTimedOut)
	if s.decision.AtFault {
		t.Error("the revision was blamed")
	}
	s.explains(v1alpha1.ReasonCloudAccess, "the server cannot act in AWS", "retry")
}

func TestThrottlingFailsNothing(t *testing.T) {
	for name, refusal := range map[string]*answer{"throttled": throttled,
		"unavailable": {http.StatusServiceUnavailable, "ServiceUnavailable", "later"}} {
		for _, action := range []string{"GetCallerIdentity", "DescribeStacks", "DescribeStackEvents", "DeleteStack", "CreateStack"} {
			t.Run(name+"/"+action, func(t *testing.T) {
				s := newFixture(t)
				s.next(outcome{reason: "no"})
				s.apply("A").fails("no")
				s.restart()

				// It shows only once the SDK has used up its attempts, and then outlasts the grace that other errors get.
				s.refuse(refusal, action)
				s.apply("B").shows(refusal.code)
				s.in.Now = s.in.Now.Add(10 * engine.FailureGrace)
				s.pass()
				if s.in.State.Phase != v1alpha1.PhaseProgressing || len(s.decision.Recheck) > 0 {
					t.Fatalf("got %+v", s.decision)
				}
				s.refuse(nil)
				s.ready()
				s.leaves(`CreateStack DeleteStack CreateStack: CREATE_COMPLETE "B"`)
			})
		}
	}
}

func TestErrorsThatShutTheServerOut(t *testing.T) {
	for _, err := range []error{
		errCrowded, errWrongAccount, errSignIn, brief(&net.OpError{Err: errors.New("refused")}),
		brief(&smithy.GenericAPIError{Code: "ExpiredTokenException"}),
		unreadEventsError{cause: &smithy.GenericAPIError{Code: "AccessDenied"}},
	} {
		if got := refusal(err).Problem; got != noAccess {
			t.Errorf("%v: got %+v", err, got)
		}
	}
	unread := unreadEventsError{stack{name: "a", status: "ROLLBACK_COMPLETE"}, errors.New("no")}
	if got := refusal(unread).Problem.Summary; got != "stack a has failed" {
		t.Errorf("got %q", got)
	}
}
