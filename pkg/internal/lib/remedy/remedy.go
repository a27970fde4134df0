// Package remedy has the error that says what to do about it. It is pure.
package remedy

import (
	"errors"
	"fmt"
	"strings"
)

// Error reads as "what is wrong; what to do". Whoever wraps it adds words only in front.
type Error struct {
	cause  error
	remedy string
}

func (e Error) Error() string { return e.cause.Error() + "; " + e.remedy }
func (e Error) Unwrap() error { return e.cause }

// Errorf says what is wrong. [Error.Fix] must follow.
func Errorf(format string, args ...any) Error { return Error{cause: fmt.Errorf(format, args...)} }

// Fix says what to do.
func (e Error) Fix(format string, args ...any) error {
	return Error{e.cause, fmt.Sprintf(format, args...)}
}

// Split gives what err says is wrong, and its remedy if it has one.
func Split(err error) (summary, remedy string) {
	if e, ok := errors.AsType[Error](err); ok {
		return strings.TrimSuffix(err.Error(), "; "+e.remedy), e.remedy
	}
	return err.Error(), ""
}
