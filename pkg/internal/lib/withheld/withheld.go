// Package withheld has the error whose cause only an administrator of all tenants may read, because that names
// a cluster's address, its Git remote or one of the server's Secrets. Its text is safe to store and to show. It is pure.
package withheld

import (
	"errors"
	"fmt"
)

type withheldError struct {
	message string
	cause   error
}

func (e withheldError) Error() string { return e.message }
func (e withheldError) Unwrap() error { return e.cause }

// Errorf returns an error that wraps cause, and says only what the format does.
func Errorf(cause error, format string, args ...any) error {
	return withheldError{fmt.Sprintf(format, args...), cause}
}

// Cause gives what err withholds, or "" if that is nothing.
func Cause(err error) string {
	if e, ok := errors.AsType[withheldError](err); ok {
		return e.cause.Error()
	}
	return ""
}

// Advice tells a tenant who can learn what is wrong with a cluster, and how.
func Advice(cluster string) string {
	return "an administrator learns why from: stackbridge check " + cluster
}
