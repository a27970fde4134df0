// Package fault has the error that keeps what is wrong apart from what to do about it. It is pure.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Error is a fault in a document. Its remedy may be empty.
type Error struct{ fault, remedy string }

// New says what is wrong.
func New(format string, args ...any) Error { return Error{fault: fmt.Sprintf(format, args...)} }

// Fix returns e with a remedy.
func (e Error) Fix(format string, args ...any) Error {
	return Error{e.fault, fmt.Sprintf(format, args...)}
}

func (e Error) Error() string { return Join(e.fault, e.remedy) }

// Join makes the message of a fault and its remedy.
func Join(fault, remedy string) string {
	if remedy == "" {
		return fault
	}
	return fault + "; " + remedy
}

// Parts gives the fault and the remedy of any error. What has been wrapped in front of an [Error] is part of the fault.
func Parts(err error) (fault, remedy string) {
	e, _ := errors.AsType[Error](err)
	if context, ok := strings.CutSuffix(err.Error(), e.Error()); ok {
		return context + e.fault, e.remedy
	}
	return err.Error(), ""
}
