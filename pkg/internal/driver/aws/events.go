package aws

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
)

const (
	mostPages = 20
	// userInitiated is the reason that CloudFormation gives where there is none.
	userInitiated = "User Initiated"
)

// cancelled is said of resources that only gave way to another's failure.
var cancelled = regexp.MustCompile(`(?i)^resource \w+ cancell?ed`)

// event is about a resource, or about the stack itself if resource is empty.
type event struct{ resource, status, reason, token string }

func (e event) starts() bool {
	first := []string{"CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "DELETE_IN_PROGRESS", "IMPORT_IN_PROGRESS"}
	return e.resource == "" && slices.Contains(first, e.status)
}

func (e event) fault() bool {
	return e.resource != "" && strings.HasSuffix(e.status, "_FAILED") && !cancelled.MatchString(e.reason)
}

// operation holds the events of one, newest first.
type operation []event

// lastOperation reads events back to the start of the newest operation.
func (s *session) lastOperation(ctx context.Context, id string) (op operation, err error) {
	pages := cloudformation.NewDescribeStackEventsPaginator(s.stacks, &cloudformation.DescribeStackEventsInput{StackName: &id})
	for n := 0; n < mostPages && pages.HasMorePages(); n++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, live := range page.StackEvents {
			e := event{
				status: string(live.ResourceStatus), reason: sdk.ToString(live.ResourceStatusReason),
				token: sdk.ToString(live.ClientRequestToken),
			}
			if sdk.ToString(live.PhysicalResourceId) != id {
				e.resource = fmt.Sprintf("%s (%s)", sdk.ToString(live.LogicalResourceId), sdk.ToString(live.ResourceType))
			}
			op = append(op, e)
			if e.starts() {
				return op, nil
			}
		}
	}
	return op, nil
}

// token is that of the call behind the newest events.
func (op operation) token() (token string) {
	for _, e := range op {
		token = cmp.Or(token, e.token)
	}
	return token
}

// explain notes in s the first resource that failed, or else the one that has been under way for longest.
func (op operation) explain(s *stack, reason string) {
	var faults []string
	for _, e := range slices.Backward(op) {
		if e.fault() {
			s.failedResource = cmp.Or(s.failedResource, e.resource)
			faults = append(faults, e.resource+" failed: "+e.reason)
		} else if e.resource == "" && e.reason != userInitiated {
			reason = cmp.Or(reason, e.reason)
		}
	}
	switch {
	case len(faults) > 1 && strings.HasSuffix(string(s.status), "ROLLBACK_FAILED"):
		s.detail = faults[0] + "; in the rollback, " + faults[len(faults)-1]
	case len(faults) > 0:
		s.detail = faults[0]
	case op.slowest() != "":
		s.slowResource = op.slowest()
		s.detail = "waiting for " + s.slowResource
	case reason != userInitiated:
		s.detail = reason
	}
}

func (op operation) slowest() (resource string) {
	seen := map[string]bool{"": true}
	for _, e := range op {
		if !seen[e.resource] && strings.HasSuffix(e.status, "_IN_PROGRESS") {
			resource = e.resource
		}
		seen[e.resource] = true
	}
	return resource
}
