package springconfig

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// client makes the requests of one fetch. Its connections are its own, for they carry its certificate.
type client struct {
	fetcher
	query  model.ConfigQuery
	http   *http.Client
	header http.Header
	// label is the query's, until the server has named the commit.
	label string
}

func (f fetcher) connect(ctx context.Context, q model.ConfigQuery, secrets Secrets) (*client, error) {
	credentials, err := readCredentials(ctx, q, secrets)
	if err != nil {
		return nil, err
	}
	return &client{fetcher: f, query: q, header: credentials.header, label: q.Label, http: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: credentials.tls, TLSHandshakeTimeout: f.total,
			MaxConnsPerHost: f.width, MaxIdleConnsPerHost: f.width, IdleConnTimeout: f.total, MaxResponseHeaderBytes: 64 << 10,
		},
		// The Cluster grants this server, and no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// path leads to an application's properties. The model allows only names that need no other escape.
func (c *client) path(application string) string {
	segment := strings.NewReplacer("/", "(_)").Replace
	return strings.TrimSuffix("/"+segment(application)+"/"+c.query.Profiles+"/"+segment(c.label), "/")
}

// fileForm says whether the server fills in a file's placeholders.
type fileForm int

const (
	resolved fileForm = iota
	asWritten
)

// file asks for an application's file.
func (c *client) file(ctx context.Context, application string, form fileForm) (string, error) {
	options := url.Values{}
	if c.label == "" {
		options.Set("useDefaultLabel", "true")
	}
	if form == asWritten {
		options.Set("resolvePlaceholders", "false")
	}
	body, err := c.get(ctx, strings.TrimSuffix(c.path(application)+"/"+c.query.File+"?"+options.Encode(), "?"), "text/plain", c.query.File)
	return string(body), err
}

// get gives a whole reply with status 200. what names it in errors.
func (c *client) get(ctx context.Context, path, accept, what string) (body []byte, err error) {
	request, err := http.NewRequest(http.MethodGet, c.query.Server+path, nil)
	if err != nil {
		return nil, fault.New("the server's URL cannot be used").Fix("correct server")
	}
	request.Header = c.header.Clone()
	request.Header.Set("Accept", accept)
	request.Header.Set("User-Agent", "stackbridge")
	if late := c.slots.hold(ctx, request.URL.Host, func() { body, err = c.send(ctx, request, what) }); late != nil {
		return nil, late
	}
	return body, err
}

func (c *client) send(ctx context.Context, request *http.Request, what string) ([]byte, error) {
	late := fault.New("the server did not answer within %s", c.request).Fix("check its load and the network")
	ctx, cancel := context.WithTimeoutCause(ctx, c.request, late)
	defer cancel()
	reply, err := c.http.Do(request.WithContext(ctx))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), broken(err))
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, c.refused(reply.StatusCode, what)
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, cmp.Or(context.Cause(ctx), broken(err))
	case len(body) > maxReplyBytes:
		return nil, fault.New("the reply with %s is larger than %d MiB", what, maxReplyBytes>>20).Fix("split the application")
	}
	return body, nil
}

// refused quotes nothing of the reply, which may echo the request.
func (c *client) refused(status int, what string) error {
	advice := "look at its log"
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return reasonError{v1alpha1.ReasonBadCredentials, fault.New("the server refused access (%d)", status).
			Fix("check the credentials in secretRef")}
	case status == http.StatusNotFound:
		return reasonError{v1alpha1.ReasonMissingSource, fault.New("the server did not find %s (404)", what).
			Fix("check file, label and the server's repository")}
	case status/100 == 3:
		advice = "redirects are not followed, so set server to the final URL"
	case status == http.StatusBadRequest:
		advice = "check the scheme in server, and whether its backend needs a configToken"
	}
	return fault.New("the server answered %d when asked for %s", status, what).Fix("%s", advice)
}

// broken replaces the network's own words, which hold addresses that change.
func broken(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New("the server's certificate is not trusted").
			Fix("check its names and dates, and give its authority in secretRef or trustStore")
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fault.New("the server speaks plain HTTP").Fix("give it TLS, or use http:// with insecure: true")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return fault.New("the server cannot be reached").Fix("check that it runs, and its name and port in server")
	}
	// A refused client certificate shows as an alert or as a reset, by chance.
	return fault.New("the connection ended before the answer was complete").
		Fix("look at the server's log, and check the client certificate if it wants one")
}
