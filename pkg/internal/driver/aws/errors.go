package aws

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

var (
	errUnreachable = errors.New("cannot reach AWS")
	// errCrowded is the outcome of a call whose turn at the limiter would come too late.
	errCrowded = fmt.Errorf("%w yet: too many calls wait for their turn", errUnreachable)
	// An account's ID follows each of these.
	errSignIn       = errors.New("cannot sign in to AWS account")
	errWrongAccount = errors.New("the server's AWS credentials are for account")
)

// unreadEventsError is that of a stack which could be described, but not explained.
type unreadEventsError struct {
	stack stack
	cause error
}

func (e unreadEventsError) Error() string {
	return fmt.Sprintf("%s, and its events cannot be read: %v", e.stack, e.cause)
}
func (e unreadEventsError) Unwrap() error { return e.cause }

// shutOut reports whether AWS has said that the server cannot act in the account at all.
func shutOut(err error) bool {
	return errors.Is(err, errWrongAccount) || errors.Is(err, errSignIn) && denied(err)
}

// briefError has a short message, and the whole cause.
type briefError struct {
	message string
	cause   error
}

func (e briefError) Error() string { return e.message }
func (e briefError) Unwrap() error { return e.cause }

// brief drops what differs between two errors of one cause, such as the request's ID.
func brief(err error) error {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return briefError{answer.ErrorCode() + ": " + answer.ErrorMessage(), err}
	}
	if errors.Is(err, errCrowded) {
		return errCrowded
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return briefError{fmt.Sprintf("%v: %v", errUnreachable, network.Err), errors.Join(errUnreachable, err)}
	}
	return err
}

// code is that of AWS's answer. It is empty if there was none.
func code(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}

func denied(err error) bool { return strings.HasPrefix(code(err), "AccessDenied") }

// says matches the answers that have no code of their own.
func says(err error, words string) bool {
	return code(err) == "ValidationError" && strings.Contains(err.Error(), words)
}

// refusal judges the error of a call. Throttling, an outage and a lost race say nothing of the stack.
func refusal(err error) engine.Refusal {
	status := engine.Failing
	switch answer := code(err); {
	case shutOut(err):
	case answer == "", answer == "AlreadyExistsException", says(err, "_IN_PROGRESS"), says(err, "] does not exist"),
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool():
		status = engine.Working
	case answer == "ValidationError", answer == "InsufficientCapabilitiesException":
		status = engine.Stalled
	}
	return engine.Refusal{Status: status, Message: err.Error(), Problem: problemOf(err)}
}

const thenRetry = "then run: " + engine.RetryCommand

var noAccess = engine.Problem{
	Reason: v1alpha1.ReasonCloudAccess, Summary: "the server cannot act in AWS",
	Remedy: "check the server's AWS settings, credentials and policy, " + thenRetry,
}

func resourceProblem(summary, remedy string) engine.Problem {
	return engine.Problem{Reason: v1alpha1.ReasonCloudResource, Summary: summary, Remedy: remedy}
}

func problemOf(err error) engine.Problem {
	events, unread := errors.AsType[unreadEventsError](err)
	switch answer := code(err); {
	case errors.Is(err, errSignIn), shutOut(err), denied(err), errors.Is(err, errUnreachable),
		strings.HasPrefix(answer, "Throttling"), strings.HasPrefix(answer, "ExpiredToken"):
		return noAccess
	case unread:
		return events.stack.problem()
	case answer == "ValidationError":
		return resourceProblem("CloudFormation refuses the request", "correct the component, and apply it again")
	}
	return engine.Problem{}
}
