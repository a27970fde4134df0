// Package client talks to the REST API of a stackbridge server.
//
// An empty tenant is the default one. Only [Client.Wait], [Client.WaitDeleted] and
// [Client.WaitRestarted], which just read, repeat a request.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	// requestTimeout applies where the caller's context has no deadline.
	requestTimeout = 2 * time.Minute
	maxReplyBytes  = 64 << 20
)

// Client is safe for concurrent use.
type Client struct {
	server *url.URL
	token  TokenSource
	http   *http.Client
	reason string
	// reached tells a server that is restarting from a wrong address.
	reached atomic.Bool
}

// Option configures a [Client].
type Option func(*Client)

// WithHTTPClient sends requests through h. Its Timeout must exceed the 30 seconds of a long poll, and ends following logs.
func WithHTTPClient(h *http.Client) Option {
	return func(c *Client) { c.http = h }
}

// WithRootCAs trusts those authorities in place of the system's, unless roots is nil. It does not go with [WithHTTPClient].
func WithRootCAs(roots *x509.CertPool) Option {
	return func(c *Client) {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		c.http = &http.Client{Transport: transport, CheckRedirect: keepRedirect}
	}
}

// TokenSource gives the bearer token for a request. It must be safe for concurrent use.
type TokenSource func(context.Context) (string, error)

// WithTokenSource asks source before each request, so that a token can be renewed during a long wait.
func WithTokenSource(source TokenSource) Option {
	return func(c *Client) { c.token = source }
}

// WithReason says why the client's changes are made, for the events. It has at most [v1alpha1.MaxReasonBytes].
func WithReason(reason string) Option {
	return func(c *Client) { c.reason = reason }
}

// keepRedirect follows none, which would turn a POST into a GET.
func keepRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// New returns a client for the server at an http:// or https:// URL, which may have a path.
func New(server, token string, options ...Option) (*Client, error) {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("the server must be a URL that starts with http:// or https://")
	}
	c := &Client{server: parsed, http: &http.Client{CheckRedirect: keepRedirect}}
	c.token = func(context.Context) (string, error) { return token, nil }
	for _, option := range options {
		option(c)
	}
	return c, nil
}

// Server returns the server's URL, without any password.
func (c *Client) Server() string { return c.server.Redacted() }

type request struct {
	method string
	// path holds the unescaped segments after /api/v1, or with atRoot all of them.
	path        []string
	atRoot      bool
	query       url.Values
	contentType string
	ifMatch     string
	body        []byte
}

func tenantPath(tenant string, rest ...string) []string {
	return append([]string{"tenants", cmp.Or(tenant, v1alpha1.DefaultTenant)}, rest...)
}

func environmentPath(tenant, name string, rest ...string) []string {
	return append(tenantPath(tenant, "environments", name), rest...)
}

// call sends a request and decodes its reply.
func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	var reply T
	body, _, err := c.send(ctx, r)
	if err != nil {
		return reply, err
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply, fmt.Errorf("%s does not answer like a stackbridge server: %w", c.server.Redacted(), err)
	}
	return reply, nil
}

func post[T, B any](ctx context.Context, c *Client, path []string, body B) (T, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return *new(T), err
	}
	return call[T](ctx, c, request{method: http.MethodPost, path: path, contentType: "application/json", body: data})
}

func get[T any](ctx context.Context, c *Client, path []string, query url.Values) (T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: path, query: query})
}

// queryOf leaves out each parameter that has its zero value.
func queryOf(parameters map[string]any) url.Values {
	query := url.Values{}
	for name, value := range parameters {
		if !reflect.ValueOf(value).IsZero() {
			query.Set(name, fmt.Sprint(value))
		}
	}
	return query
}

func list[T any](ctx context.Context, c *Client, path []string) ([]T, error) {
	reply, err := get[v1alpha1.List[T]](ctx, c, path, nil)
	return reply.Items, err
}

func (c *Client) send(ctx context.Context, r request) ([]byte, http.Header, error) {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
	req, err := c.newRequest(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, nil, c.unreachable(err)
	}
	defer func() { _ = resp.Body.Close() }()
	c.reached.Store(true)

	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, nil, c.unreachable(err)
	case len(body) > maxReplyBytes:
		return nil, nil, fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)
	case resp.StatusCode >= http.StatusMultipleChoices:
		return nil, nil, newError(resp, body)
	}
	return body, resp.Header, nil
}

func (c *Client) newRequest(ctx context.Context, r request) (*http.Request, error) {
	target := c.server.JoinPath("api", "v1")
	if r.atRoot {
		target = c.server.JoinPath()
	}
	for _, segment := range r.path {
		if segment == "" {
			return nil, errors.New("a name must not be empty")
		}
		// PathEscape leaves dots alone, and ".." would name another route.
		target = target.JoinPath(strings.ReplaceAll(url.PathEscape(segment), ".", "%2E"))
	}
	target.RawQuery = r.query.Encode()

	req, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	token, err := c.token(ctx)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if c.reason != "" && r.method != http.MethodGet {
		req.Header.Set(v1alpha1.HeaderReason, url.PathEscape(c.reason))
	}
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	if r.ifMatch != "" {
		req.Header.Set("If-Match", `"`+r.ifMatch+`"`)
	}
	return req, nil
}
