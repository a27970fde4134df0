package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

var (
	// ErrUnreachable means that no reply came. The request may still have been carried out.
	ErrUnreachable = errors.New("no reply from the server")
	// ErrOverdue means that waiting ended because the deadline passed with no verdict.
	ErrOverdue = errors.New("the deadline passed with no verdict")
)

// Error is a reply that says the request was refused or has failed.
type Error struct {
	// Status is the HTTP status code.
	Status int `json:"status"`
	// Detail says what went wrong, in words fit for a user.
	Detail string `json:"detail"`
	// Problems lists the faults of bad documents.
	Problems []v1alpha1.Problem `json:"problems,omitempty"`
	// OutOfReach is set on a 403 for an environment that is absent, or that the caller's limited role does not reach.
	OutOfReach bool `json:"outOfReach,omitempty"`
	// Refresh is what came of a [Client.RefreshConfig] that was carried out.
	Refresh *v1alpha1.ConfigRefreshResult `json:"refresh,omitempty"`
}

// Error gives the detail, and then each problem on a line of its own.
func (e *Error) Error() string {
	lines := []string{e.Detail}
	for _, problem := range e.Problems {
		lines = append(lines, problem.String())
	}
	return strings.Join(lines, "\n")
}

// StatusCode returns the status of the [Error] that err wraps, or 0.
func StatusCode(err error) int {
	if reply, ok := errors.AsType[*Error](err); ok {
		return reply.Status
	}
	return 0
}

// IsAbsent reports whether err says that there is no such thing, as far as the caller may know.
func IsAbsent(err error) bool {
	reply, ok := errors.AsType[*Error](err)
	return ok && (reply.Status == http.StatusNotFound || reply.OutOfReach)
}

func newError(resp *http.Response, body []byte) *Error {
	var reply Error
	// A proxy's error page is no problem document, and leaves only the status.
	_ = json.Unmarshal(body, &reply)
	reply.Status = resp.StatusCode
	fallback := fmt.Sprintf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if location := resp.Header.Get("Location"); location != "" {
		fallback += ", and points to " + location
	}
	reply.Detail = cmp.Or(reply.Detail, fallback)
	return &reply
}

func (c *Client) unreachable(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.server.Redacted(), err)
}
