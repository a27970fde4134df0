package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

const (
	token = "the-secret-token"
	shop  = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  sources:
    charts: {oci: {url: "oci://registry.example.com/charts"}}
  components:
    api:
      helm: {source: charts, chart: api, version: 1.0.0, values: {memory: null}}
`
	preprod = `apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: preprod}
spec: {stack: shop}
`
	shopPath    = "/api/v1/tenants/default/stacks/shop"
	preprodPath = "/api/v1/tenants/default/environments/preprod"
)

// fixture is a server on a real database. It has no controller, so revisions stay Progressing.
type fixture struct {
	*Server
	t      *testing.T
	store  *store.Store
	config store.Config
	// logged may be read while no request runs.
	logged bytes.Buffer
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t}
	f.config.URL, f.config.Schema = storetest.Database(t)
	var err error
	if f.store, err = storetest.Prepare(t, f.config); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.NewTextHandler(&f.logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	f.Server = New(service.New(f.store, service.Options{Timeout: time.Hour}), Options{Token: token, Version: "v1.2.3", Log: log})
	return f
}

// send makes a request with the token. Headers come as name, value.
func (f *fixture) send(route string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequestWithContext(f.t.Context(), method, path, body)
	r.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	f.ServeHTTP(reply, r)
	return reply
}

func (f *fixture) must(status int, route, body string, headers ...string) *httptest.ResponseRecorder {
	f.t.Helper()
	reply := f.send(route, strings.NewReader(body), headers...)
	if reply.Code != status {
		f.t.Fatalf("%s gave %d, want %d: %s", route, reply.Code, status, reply.Body)
	}
	return reply
}

func (f *fixture) client() *client.Client {
	server := httptest.NewServer(f)
	f.t.Cleanup(server.Close)
	return connect(f.t, server.URL)
}

func connect(t *testing.T, url string) *client.Client {
	c, err := client.New(url, token)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func decode[T any](t *testing.T, reply *httptest.ResponseRecorder) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil {
		t.Fatalf("%v in %s", err, reply.Body)
	}
	return value
}

func (f *fixture) scrape() string {
	reply := httptest.NewRecorder()
	f.metrics.ServeHTTP(reply, httptest.NewRequestWithContext(f.t.Context(), http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func TestProbesAndMetricsNeedNoToken(t *testing.T) {
	f := newFixture(t)
	f.must(404, "GET "+shopPath, "")
	f.must(404, "GET /metrics", "")
	f.must(200, "GET /healthz", "", "Authorization", "")
	f.must(200, "GET /readyz", "", "Authorization", "")
	for _, text := range []string{
		`stackbridge_http_requests_total{code="404",route="GET /api/v1/tenants/{tenant}/stacks/{name}"} 1`, "go_goroutines",
	} {
		if metrics := f.scrape(); !strings.Contains(metrics, text) {
			t.Errorf("the metrics lack %s:\n%s", text, metrics)
		}
	}
}

func TestWithoutItsDatabaseTheServerIsAliveButNotReady(t *testing.T) {
	f := newFixture(t)
	f.store.Close()
	f.must(200, "GET /healthz", "")
	expectError(t, f.send("GET /readyz", nil), 503, "the server is not ready; its log says why")
}

func TestStoppingEndsLongPolls(t *testing.T) {
	f := newFixture(t)
	f.must(200, "POST /api/v1/apply", shop+"---\n"+preprod)
	polling, routes := make(chan struct{}), f.Handler
	f.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("wait") {
			close(polling)
		}
		routes.ServeHTTP(w, r)
	})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	serving, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- f.Serve(serving, listener) }()
	go func() {
		<-polling
		stop()
	}()

	var interruption error
	waiting, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	_, _ = connect(t, "http://"+listener.Addr().String()).Wait(waiting, v1alpha1.RevisionRef{Environment: "preprod"},
		func(p client.Progress) {
			interruption = p.Err
			if interruption != nil {
				giveUp()
			}
		})
	if err := <-served; err != nil || strings.Contains(f.logged.String(), "cutting off") {
		t.Errorf("serving ended with %v, and logged:\n%s", err, &f.logged)
	}
	if client.StatusCode(interruption) != 503 || interruption.Error() != "the server is stopping" {
		t.Errorf("the poll ended with %v", interruption)
	}
}
