package why

import (
	"regexp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// These match what package aws says of a stack. It has read the events, so nothing is left to gather.
var (
	stackMessage  = regexp.MustCompile(`(?s)^stack (\S+) is ([A-Z_]+)(?:: (.*))?`)
	resourceFault = regexp.MustCompile(`^(\S+ \(\S+\)) failed: `)
	resourceWait  = regexp.MustCompile(`^waiting for (\S+ \(\S+\))`)
	awsOff        = regexp.MustCompile(`^AWS is off`)
	awsAway       = regexp.MustCompile(`cannot reach AWS|cannot sign in to AWS|AWS credentials are for|(^|; |read: )(AccessDenied|Throttling|ExpiredToken)\w*: `)
)

// stackLead reads a stack's message. late is set if the stack has had its time.
func stackLead(message string, late bool) lead {
	const retry = "then run stackbridge retry"
	var name, status, detail string
	if parts := stackMessage.FindStringSubmatch(message); parts != nil {
		name = parts[1]
		status = parts[2]
		detail = parts[3]
	}
	l := lead{reason: v1alpha1.ReasonCloudResource}
	switch fault, wait := resourceFault.FindStringSubmatch(detail), resourceWait.FindStringSubmatch(detail); {
	case fault != nil:
		l.summary = fault[1] + " has failed"
		l.next = stackRemedy(status)
	case awsOff.MatchString(message), awsAway.MatchString(message):
		l.reason = v1alpha1.ReasonCloudAccess
		l.summary = "the server cannot act in AWS"
		l.next = "check the server's AWS settings, credentials and policy, " + retry
	case strings.Contains(message, "is not this environment's"):
		l.summary = "another stack has the name"
		l.next = "delete that stack or rename the component, " + retry
	case strings.HasPrefix(message, "ValidationError: "):
		l.summary = "CloudFormation refuses the request"
		l.next = "correct the component, and apply it again"
	case status != "" && !strings.HasSuffix(status, "_IN_PROGRESS"):
		l.summary = "stack " + name + " has failed"
		l.next = stackRemedy(status)
	case status != "" && late:
		l.summary = "stack " + name + " has not finished"
		if wait != nil {
			l.summary = wait[1] + " has not finished"
		}
		l.next = "CloudFormation goes on with it: see the stack's events in AWS, give the component a longer timeout if it needs one, " + retry
	default:
		return lead{}
	}
	return l
}

func stackRemedy(status string) string {
	switch status {
	case "DELETE_FAILED", "DELETE_IN_PROGRESS":
		return "remove what stands in the way, such as a bucket's objects; a removal is repeated by itself"
	case "UPDATE_ROLLBACK_FAILED":
		return "repair the resource in AWS, then run stackbridge retry, which continues the rollback"
	}
	return "correct the component and apply it, or remove the cause in AWS and run stackbridge retry"
}
