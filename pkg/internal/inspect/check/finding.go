package check

import (
	"cmp"
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

type finding = v1alpha1.Finding

// outcome is a finding that is yet to be named.
type outcome finding

func pass(format string, args ...any) outcome {
	return outcome{Result: v1alpha1.CheckPassed, Message: fmt.Sprintf(format, args...)}
}

func warn(format string, args ...any) outcome {
	return outcome{Result: v1alpha1.CheckWarning, Message: fmt.Sprintf(format, args...)}
}

func fail(format string, args ...any) outcome {
	return outcome{Result: v1alpha1.CheckFailed, Message: fmt.Sprintf(format, args...)}
}

func (o outcome) fix(format string, args ...any) outcome {
	o.Remedy = fmt.Sprintf(format, args...)
	return o
}

// advised fails with an error of ours, which may have a remedy of its own.
func advised(err error, otherwise string) outcome {
	message, fix := fault.Parts(err)
	return fail("%s", message).fix("%s", cmp.Or(fix, otherwise))
}

// unread fails a check whose facts the cluster did not give.
func unread(err error) outcome {
	if apierrors.IsForbidden(err) {
		return fail("cannot tell: %v", err).fix("grant the server the permissions that it lacks")
	}
	return fail("cannot tell: %v", err).fix("mend the other failures, and check again")
}

// urlPassword matches one that Flux or Git may quote.
var urlPassword = regexp.MustCompile(`(://[^/\s:@]*):[^/\s]*@`)

func named(check string, o outcome) finding {
	o.Check = check
	o.Message = urlPassword.ReplaceAllString(o.Message, "$1:xxxxx@")
	return finding(o)
}

func about(cluster string, findings ...finding) []finding {
	for i := range findings {
		findings[i].Cluster = cluster
	}
	return findings
}
