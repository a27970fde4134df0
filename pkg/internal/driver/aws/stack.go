package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// A stack's tags say whose it is and which spec it has, so nothing about it has to be remembered.
const (
	tagInstallation = "stackbridge.dev/installation"
	tagOwner        = "stackbridge.dev/owner"
	tagUID          = "stackbridge.dev/environment-uid"
	tagDigest       = "stackbridge.dev/digest"
)

// owner is an environment. Its uid tells it from an earlier one of the same name.
type owner struct{ installation, name, uid string }

func ownerOf(t driver.Target) owner {
	return owner{t.Mark.Installation, t.Tenant + "/" + t.Name, t.Mark.Environment}
}

func (o owner) namesake(other owner) bool {
	return o.installation == other.installation && o.name == other.name
}

// stack is what CloudFormation says of one. The zero value is one that does not exist.
type stack struct {
	id, name string
	status   types.StackStatus
	// updated is when its last update began.
	updated int64
	owner   owner
	digest  string
	// token and detail are those of its last operation, if that was looked into.
	token, detail string
	// failedResource is the first that failed in it. If none has, slowResource is the one that it has waited for longest.
	failedResource, slowResource string
}

func (s stack) exists() bool { return s.id != "" }

func (s stack) is(statuses ...types.StackStatus) bool { return slices.Contains(statuses, s.status) }

// busy leaves out a change set that waits for a person.
func (s stack) busy() bool {
	return strings.HasSuffix(string(s.status), "_IN_PROGRESS") && !s.is(types.StackStatusReviewInProgress)
}

func (s stack) succeeded() bool {
	return s.is(types.StackStatusCreateComplete, types.StackStatusUpdateComplete, types.StackStatusImportComplete)
}

func (s stack) failed() bool { return s.exists() && !s.busy() && !s.succeeded() }

// wrecked stacks can only be deleted.
func (s stack) wrecked() bool {
	return s.is(types.StackStatusRollbackComplete, types.StackStatusRollbackFailed,
		types.StackStatusCreateFailed, types.StackStatusDeleteFailed)
}

// stamp changes with each operation.
func (s stack) stamp() string { return fmt.Sprintf("%s %d %s", s.status, s.updated, s.digest) }

func (s stack) String() string {
	if s.detail == "" {
		return fmt.Sprintf("stack %s is %s", s.name, s.status)
	}
	return fmt.Sprintf("stack %s is %s: %s", s.name, s.status, s.detail)
}

// problem is that of a stack which is not as it should be.
func (s stack) problem() engine.Problem {
	subject := cmp.Or(s.failedResource, "stack "+s.name)
	switch {
	case s.failedResource == "" && strings.HasSuffix(string(s.status), "_IN_PROGRESS"):
		p := resourceProblem(cmp.Or(s.slowResource, subject)+" has not finished",
			"CloudFormation goes on with it: see the stack's events in AWS, give the component a longer timeout if it needs one, "+
				thenRetry)
		p.IfLate = true
		return p
	case s.is(types.StackStatusDeleteFailed, types.StackStatusDeleteInProgress):
		return resourceProblem(subject+" has failed",
			"remove what stands in the way, such as a bucket's objects; a removal is repeated by itself")
	case s.is(types.StackStatusUpdateRollbackFailed):
		return resourceProblem(subject+" has failed",
			"repair the resource in AWS, then continue the rollback with: "+engine.RetryCommand)
	}
	return resourceProblem(subject+" has failed",
		"correct the component and apply it, or remove the cause in AWS and run: "+engine.RetryCommand)
}

func (s stack) foreign() engine.Condition {
	return engine.Condition{
		Status:  engine.Stalled,
		Message: fmt.Sprintf("stack %s exists and is not this environment's; delete it in AWS, or rename the component", s.name),
		Problem: resourceProblem("another stack has the name", "delete that stack or rename the component, "+thenRetry),
	}
}

func (s stack) retained() string {
	return fmt.Sprintf("stack %s was retained with another template, and may hold data that this one drops; "+
		"if that is meant, retry with --allow-replace", s.name)
}

// query asks for a stack. The events of a failed operation are always read, and those of a running one if thorough is set.
type query struct {
	nameOrID string
	thorough bool
}

func (s *session) describe(ctx context.Context, q query) (stack, error) {
	out, err := s.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &q.nameOrID})
	switch {
	case says(err, "Stack with id "+q.nameOrID+" does not exist"):
		return stack{}, nil
	case err != nil:
		return stack{}, brief(err)
	case len(out.Stacks) != 1 || sdk.ToString(out.Stacks[0].StackId) == "":
		return stack{}, fmt.Errorf("AWS's answer does not describe stack %s", q.nameOrID)
	case out.Stacks[0].StackStatus == types.StackStatusDeleteComplete:
		return stack{}, nil
	}
	live, tags := out.Stacks[0], map[string]string{}
	for _, tag := range live.Tags {
		tags[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
	}
	found := stack{
		id: *live.StackId, name: sdk.ToString(live.StackName), status: live.StackStatus,
		updated: sdk.ToTime(live.LastUpdatedTime).UnixMilli(),
		owner:   owner{tags[tagInstallation], tags[tagOwner], tags[tagUID]}, digest: tags[tagDigest],
	}
	if found.failed() || q.thorough && found.busy() {
		events, err := s.lastOperation(ctx, found.id)
		if err != nil {
			return stack{}, unreadEventsError{found, brief(err)}
		}
		found.token = events.token()
		events.explain(&found, sdk.ToString(live.StackStatusReason))
	}
	return found, nil
}
