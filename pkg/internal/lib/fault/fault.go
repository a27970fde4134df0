// Package fault has the error that keeps what is wrong apart from what to do about it. It is pure.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Error reads as "what is wrong; what to do". Its remedy may be empty. Whoever wraps it adds words only in front.
type Error struct {
	fault  error
	remedy string
}

// New says what is wrong.
func New(format string, args ...any) Error { return Error{fault: fmt.Errorf(format, args...)} }

// Fix returns e with a remedy.
func (e Error) Fix(format string, args ...any) Error {
	return Error{e.fault, fmt.Sprintf(format, args...)}
}

func (e Error) Error() string { return Join(e.fault.Error(), e.remedy) }

func (e Error) Unwrap() error { return e.fault }

// Join makes the message of a fault and its remedy.
func Join(fault, remedy string) string {
	if remedy == "" {
		return fault
	}
	return fault + "; " + remedy
}

// Parts gives the fault and the remedy of any error. What has been wrapped in front of an [Error] is part of the fault.
func Parts(err error) (fault, remedy string) {
	if e, ok := errors.AsType[Error](err); ok {
		if summary, found := strings.CutSuffix(err.Error(), Join("", e.remedy)); found {
			return summary, e.remedy
		}
	}
	return err.Error(), ""
}
