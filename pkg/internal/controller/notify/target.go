package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	targetWebhook = "webhook"
	targetFlux    = "flux"
)

var targetNames = []string{targetWebhook, targetFlux}

// Target is a place that notifications go to.
type Target struct {
	name string
	// send returns nil once the target has the notification. Its errors hold no secret.
	send func(context.Context, v1alpha1.Notification) error
}

// client follows no redirect: the operator has chosen the one address that gets to see notifications.
var client = &http.Client{
	Timeout:       replyTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// checkAddress does not repeat the address, which may hold a password or a token.
func checkAddress(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("must be a URL that starts with https:// or http:// and names a host")
	}
	return nil
}

// statusError is a reply that is no success.
type statusError int

func (s statusError) Error() string {
	text := fmt.Sprintf("the target answered %d %s", int(s), http.StatusText(int(s)))
	if s/100 == 3 {
		text += "; redirects are not followed, so set the final URL"
	}
	return text
}

// post sends JSON, and adds its own fields to header.
func post(ctx context.Context, address string, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "stackbridge")
	request.Header = header
	reply, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer reply.Body.Close()
	// Reading a short reply lets the connection be used again.
	_, _ = io.CopyN(io.Discard, reply.Body, 4096)
	if reply.StatusCode/100 != 2 {
		return statusError(reply.StatusCode)
	}
	return nil
}

func withoutAddress(err error) error {
	if named, ok := errors.AsType[*url.Error](err); ok {
		return named.Err
	}
	return err
}
