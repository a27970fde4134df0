package driver

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// refused is an error that brings its own verdict.
type refused engine.Refusal

func (r refused) Error() string { return r.Message }

// Refuse returns an error that [Refusal] gives the verdict.
func Refuse(verdict engine.Status, format string, args ...any) error {
	return refused{Status: verdict, Message: fmt.Sprintf(format, args...)}
}

// Refusal judges the error of a write.
func Refusal(err error) engine.Refusal {
	if r, ok := errors.AsType[refused](err); ok {
		return engine.Refusal(r)
	}
	verdict := engine.Unready
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err), undeclared(err):
		verdict = engine.Stalled
	case apierrors.IsForbidden(err):
		verdict = engine.Failing
	}
	return engine.Refusal{Status: verdict, Message: err.Error()}
}

// undeclared finds a field that the cluster's Flux is too old for. The API server calls that an internal error.
func undeclared(err error) bool { return strings.Contains(err.Error(), "field not declared in schema") }
