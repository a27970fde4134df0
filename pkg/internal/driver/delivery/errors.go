package delivery

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

// refused is an error that brings its own verdict.
type refused engine.Refusal

func (r refused) Error() string { return r.Message }

// Refuse returns an error that [Refusal] gives the verdict.
func Refuse(verdict engine.Status, format string, args ...any) error {
	return refused{Status: verdict, Message: fmt.Sprintf(format, args...)}
}

// refuseDiscreetly has a write tried again, and keeps cause from tenants. It wraps only cause's
// text, so that [Refusal] takes neither a message nor a verdict from there.
func refuseDiscreetly(cause error, format string, args ...any) error {
	return withheld.Errorf(errors.New(cause.Error()), format, args...)
}

// awaiting is no fault: the write needs something that is under way, and whose arrival wakes the environment.
func awaiting(format string, args ...any) error { return Refuse(engine.Working, format, args...) }

// undeclared finds a field that the cluster's Flux is too old for. The API server calls that an internal error.
func undeclared(err error) bool { return strings.Contains(err.Error(), "field not declared in schema") }
