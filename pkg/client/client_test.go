package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func serve(t *testing.T, prefix string, handler http.HandlerFunc) *client.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := client.New(server.URL+prefix, "token")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNamesCannotLeaveTheirSegment(t *testing.T) {
	c := serve(t, "/prefix/", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	got, err := c.Get(t.Context(), client.Ref{Kind: v1alpha1.KindStack, Tenant: "..", Name: "a/b?c"}, client.GetOptions{})
	if want := "/prefix/api/v1/tenants/%2E%2E/stacks/a%2Fb%3Fc"; err != nil || string(got.JSON) != want {
		t.Errorf("asked for %s (%v), want %s", got.JSON, err, want)
	}
	if _, err := c.Get(t.Context(), client.Ref{Kind: v1alpha1.KindStack}, client.GetOptions{}); err == nil {
		t.Error("an empty name was sent")
	}
}

func TestErrorReplies(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{422, `{"detail":"bad","problems":[{"file":"a.yaml","line":3,"message":"no"}]}`, "bad\na.yaml:3: no"},
		{502, "<html>", "the server answered 502 Bad Gateway"},
		{302, "", "the server answered 302 Found, and points to /login"},
	} {
		c := serve(t, "", func(w http.ResponseWriter, _ *http.Request) {
			if test.status == http.StatusFound {
				w.Header().Set("Location", "/login")
			}
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		_, err := c.Apply(t.Context(), nil, client.ApplyOptions{})
		if reply, ok := errors.AsType[*client.Error](err); !ok || reply.Status != test.status || reply.Error() != test.want {
			t.Errorf("got %#v, want %q", err, test.want)
		}
	}
}

func TestNewRefusesWhatIsNoURL(t *testing.T) {
	for _, server := range []string{"", "localhost:8080", "ftp://host", "http://"} {
		if _, err := client.New(server, ""); err == nil || !strings.Contains(err.Error(), "http://") {
			t.Errorf("%q gave %v", server, err)
		}
	}
}
