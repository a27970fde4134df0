package cli

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/client"
)

const (
	exitDone     = 0
	exitFailed   = 1
	exitBadInput = 2
	exitTimedOut = 3
)

// exitError is an error that picks its exit code.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func badInput(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitBadInput}
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	switch status := client.StatusCode(err); {
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return exitFailed
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError:
		return exitBadInput
	}
	return exitFailed
}

// joinVerdicts joins the errors of several waits. They time out only if none has failed.
func joinVerdicts(errs []error) error {
	code := exitTimedOut
	for _, err := range errs {
		if err != nil && exitCode(err) != exitTimedOut {
			code = exitFailed
		}
	}
	if err := errors.Join(errs...); err != nil {
		return exitError{err, code}
	}
	return nil
}
