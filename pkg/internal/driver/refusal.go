package driver

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// refused is an error that brings its own status.
type refused engine.Refusal

func (r refused) Error() string { return r.Message }

// Refuse returns an error to which [Refusal] gives the status.
func Refuse(status engine.Status, format string, args ...any) error {
	return RefuseFor(engine.Problem{}, status, format, args...)
}

// RefuseFor is [Refuse] where the cause is known.
func RefuseFor(problem engine.Problem, status engine.Status, format string, args ...any) error {
	return refused{Status: status, Message: fmt.Sprintf(format, args...), Problem: problem}
}

// Refusal judges the error of a write.
func Refusal(err error) engine.Refusal {
	if r, ok := errors.AsType[refused](err); ok {
		return engine.Refusal(r)
	}
	status := engine.Unready
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err), undeclared(err):
		status = engine.Stalled
	case apierrors.IsForbidden(err):
		status = engine.Failing
	}
	return engine.Refusal{Status: status, Message: err.Error()}
}

// undeclared finds a field that the cluster's Flux is too old for. The API server calls that an internal error.
func undeclared(err error) bool { return strings.Contains(err.Error(), "field not declared in schema") }
