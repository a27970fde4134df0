package aws

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// errCrowded is the outcome of a call whose turn at the limiter would come too late.
var errCrowded = errors.New("cannot reach AWS yet: too many calls wait for their turn")

type wrongAccountError struct{ want, have string }

func (e wrongAccountError) Error() string {
	return fmt.Sprintf("the server's AWS credentials are for account %s, not %s; correct them, or the Cluster's aws.accountId or aws.roleArn", e.have, e.want)
}

type signInError struct {
	account string
	cause   error
}

func (e signInError) Error() string {
	return fmt.Sprintf("cannot sign in to AWS account %s: %v", e.account, e.cause)
}
func (e signInError) Unwrap() error { return e.cause }

// shutOut reports whether AWS has said that the server cannot act in the account at all.
func shutOut(err error) bool {
	_, wrongAccount := errors.AsType[wrongAccountError](err)
	_, signIn := errors.AsType[signInError](err)
	return wrongAccount || signIn && denied(err)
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
		return briefError{"cannot reach AWS: " + network.Err.Error(), err}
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
	verdict := engine.Failing
	switch answer := code(err); {
	case shutOut(err):
	case answer == "", answer == "AlreadyExistsException", says(err, "_IN_PROGRESS"), says(err, "] does not exist"),
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool():
		verdict = engine.Working
	case answer == "ValidationError", answer == "InsufficientCapabilitiesException":
		verdict = engine.Stalled
	}
	return engine.Refusal{Status: verdict, Message: err.Error()}
}
