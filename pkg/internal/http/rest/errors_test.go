package rest

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// expectError checks that reply is an RFC 9457 error whose detail has the given text.
func expectError(t *testing.T, reply *httptest.ResponseRecorder, status int, detail string) {
	t.Helper()
	got := decode[replyError](t, reply)
	if reply.Code != status || got.Status != status || got.Title != http.StatusText(status) || !strings.Contains(got.Detail, detail) {
		t.Errorf("got %d %s, want %d with %q", reply.Code, reply.Body, status, detail)
	}
	if contentType := reply.Header().Get("Content-Type"); contentType != problemJSON {
		t.Errorf("the error is sent as %s", contentType)
	}
}

func TestOnlyTheExactBearerTokenPasses(t *testing.T) {
	f := newFixture(t)
	for _, route := range []string{"GET /api/v1/clusters", "GET /api/v2/unknown"} {
		for header, detail := range map[string]string{
			"":                      "needs the header",
			"Bearer":                "needs the header",
			"Basic " + token:        "needs the header",
			"Bearer " + token + "x": "the token is not valid",
			"Bearer " + token[:5]:   "the token is not valid",
		} {
			expectError(t, f.send(route, nil, "Authorization", header), 401, detail)
		}
	}
	f.must(200, "GET /api/v1/clusters", "", "Authorization", "bearer "+token)
	if log := f.logged.String(); strings.Contains(log, token[:5]) || !strings.Contains(log, "status=401") {
		t.Errorf("the log has a token, or lacks the refusals:\n%s", log)
	}
}

func TestAnEmptyTokenLetsNobodyIn(t *testing.T) {
	f := &fixture{t: t, Server: New(nil, Options{Log: slog.New(slog.DiscardHandler)})}
	expectError(t, f.send("GET /api/v1/clusters", nil, "Authorization", "Bearer "), 401, "needs the header")
}

func TestBadRequests(t *testing.T) {
	f := newFixture(t)
	const form = "multipart/form-data; boundary=x"
	for _, test := range []struct {
		route, contentType, body string
		status                   int
		detail                   string
	}{
		{"GET /nowhere", "", "", 404, "there is no route /nowhere;"},
		{"GET /api/v1/stacks", "", "", 404, "there is no route /api/v1/stacks;"},
		{"POST /healthz", "", "", 405, "this route takes GET"},
		{"PATCH " + shopPath, "", "", 405, "this route takes GET, PUT, DELETE"},
		{"GET " + shopPath, "", "", 404, `there is no stack "shop"`},
		{"GET " + shopPath + "%00", "", "", 422, "is not a name"},
		{"GET /api/v1/tenants/A%FF/stacks", "", "", 422, "is not a name"},
		{"POST /api/v1/apply?tenant=a--b", "", shop, 422, "nothing was stored"},
		{"POST /api/v1/apply?dry=true", "", shop, 422, "query.dry: unknown query parameter"},
		{"POST /api/v1/apply", "", "", 422, "nothing was stored"},
		{"POST /api/v1/apply", "multipart/form-data", shop, 400, "the body cannot be read"},
		{"POST /api/v1/apply", form, "--x\r\n\r\n" + shop, 400, "the body cannot be read"},
		{"PUT " + shopPath + "-two", "", shop, 422, "must hold Stack/shop-two alone"},
		{"GET " + shopPath + "?version=9999999999", "", "", 422, "query.version: "},
		{"GET " + preprodPath + "?version=1", "", "", 422, "unknown query parameter"},
		{"GET " + preprodPath + "/status?wait=61", "", "", 422, "query.wait: expected number <= 60"},
		{"POST " + preprodPath + "/adoption", "application/json", "{}", 422, "mark"},
		{"POST " + preprodPath + "/adoption", "application/json", "{", 400, "body"},
	} {
		t.Run(test.route, func(t *testing.T) {
			expectError(t, f.send(test.route, strings.NewReader(test.body), "Content-Type", test.contentType), test.status, test.detail)
		})
	}
	if body := f.must(200, "GET /api/v1/tenants/default/stacks", "").Body.String(); body != `{"items":[]}`+"\n" {
		t.Errorf("stored %s", body)
	}
}

func TestLargeBodiesAreRefused(t *testing.T) {
	f := newFixture(t)
	const detail = "the documents are larger than 8 MiB"

	announced := httptest.NewRequestWithContext(t.Context(), http.MethodPut, shopPath, iotest.ErrReader(errors.New("it was read")))
	announced.Header.Set("Authorization", "Bearer "+token)
	announced.ContentLength = model.MaxInputBytes + 1
	reply := httptest.NewRecorder()
	f.ServeHTTP(reply, announced)
	expectError(t, reply, 413, detail)

	for _, contentType := range []string{"application/yaml", "multipart/form-data; boundary=x"} {
		unannounced := io.MultiReader(strings.NewReader("--x\r\n\r\n" + strings.Repeat("#", 2*model.MaxInputBytes)))
		expectError(t, f.send("POST /api/v1/apply", unannounced, "Content-Type", contentType), 413, detail)
	}
}

func TestOnlyKnownErrorsAreExplained(t *testing.T) {
	f := newFixture(t)
	for sentinel, status := range map[error]int{
		service.ErrNotFound: 404, service.ErrConflict: 409, service.ErrPrecondition: 412, service.ErrInvalid: 422,
		service.ErrUnavailable: 503,
	} {
		err := fmt.Errorf("shop: %w", sentinel)
		if reply := f.explain(t.Context(), "apply", err); reply.Status != status || reply.Detail != err.Error() {
			t.Errorf("%v gave %+v", err, reply)
		}
	}
	reply := f.explain(t.Context(), "apply", errors.New("relation stacks is broken"))
	if reply.Status != 500 || strings.Contains(reply.Detail, "relation") ||
		!strings.Contains(f.logged.String(), "relation stacks is broken") {
		t.Errorf("replied %+v, and logged %s", reply, &f.logged)
	}
}

func TestAPanicIsAnInternalError(t *testing.T) {
	f := &fixture{t: t, Server: New(nil, Options{Token: token, Log: slog.New(slog.DiscardHandler)})}
	expectError(t, f.send("GET /api/v1/clusters", nil), 500, "the server has failed; its log says why")
}
