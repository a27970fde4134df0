package rest

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func TestABodyIsCutOffWhileItIsRead(t *testing.T) {
	f := newFixture(t)
	const readAhead = 64 << 10
	text := "--x\r\n\r\n" + strings.Repeat(" ", 2*model.MaxInputBytes)
	for _, test := range []struct {
		route, contentType string
		limit, status      int
	}{
		{"POST /api/v1/apply", "application/yaml", model.MaxInputBytes, 413},
		{"POST /api/v1/apply", "multipart/form-data; boundary=x", model.MaxInputBytes + formOverhead, 413},
		{"PUT " + shopPath, "application/yaml", model.MaxInputBytes, 413},
		{"POST /config/shop", "application/json", model.MaxInputBytes, 413},
		{"POST /api/v1/tenants/default/tokens", "application/json", 1 << 20, 413},
		{"POST /ui/sign-in", "application/x-www-form-urlencoded", 1 << 20, 401},
		{"PUT " + preprodPath + "/secrets/key", "application/octet-stream", v1alpha1.MaxSecretBytes, 422},
	} {
		body := strings.NewReader(text)
		// The wrapper keeps the length from being announced.
		reply := f.send(test.route, io.NopCloser(body), "Content-Type", test.contentType)
		if read := len(text) - body.Len(); reply.Code != test.status || read < test.limit || read > test.limit+readAhead {
			t.Errorf("%s read %d bytes and gave %d, want %d and %d: %s", test.route, read, reply.Code, test.limit, test.status, reply.Body)
		}
	}
}

func TestALongHeaderIsRefused(t *testing.T) {
	f := newFixture(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	serving, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- f.Serve(serving, listener) }()
	defer func() { stop(); <-served }()

	for size, want := range map[int]int{63 << 10: http.StatusOK, 80 << 10: http.StatusRequestHeaderFieldsTooLarge} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String()+"/healthz", nil)
		request.Header.Set("Filler", strings.Repeat("x", size))
		request.Close = true
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = reply.Body.Close()
		if reply.StatusCode != want {
			t.Errorf("a header of %d bytes gave %d, want %d", size, reply.StatusCode, want)
		}
	}
}
