package delivery

import (
	"errors"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

// refuseDiscreetly has a write tried again, and keeps cause from tenants. It wraps only cause's
// text, so that [Refusal] takes neither a message nor a verdict from there.
func refuseDiscreetly(cause error, format string, args ...any) error {
	return withheld.Errorf(errors.New(cause.Error()), format, args...)
}

// awaiting is no fault: the write needs something that is under way, and whose arrival wakes the environment.
func awaiting(format string, args ...any) error {
	return driver.Refuse(engine.Working, format, args...)
}
