package kube

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

// The API server here refuses Ingresses and Gateways, and has HTTPRoutes only for a while.
func TestKindsThatAreRefusedOrComeAndGo(t *testing.T) {
	const (
		kind  = `"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute"`
		route = `{` + kind + `, "metadata": {"namespace": "dev", "name": "web", "resourceVersion": "1"}}`
		mark  = `{` + kind + `, "metadata": {"resourceVersion": "1", "annotations": {"k8s.io/initial-events-end": "true"}}}`
	)
	var installed atomic.Bool
	removed := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case !strings.HasSuffix(r.URL.Path, "/httproutes"):
			w.WriteHeader(http.StatusForbidden)
		case !installed.Load():
			w.WriteHeader(http.StatusNotFound)
		case !r.URL.Query().Has("watch"):
			_, _ = fmt.Fprintf(w, `{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRouteList", "items": [%s]}`, route)
		default:
			_, _ = fmt.Fprintf(w, `{"type": "ADDED", "object": %s}{"type": "BOOKMARK", "object": %s}`, route, mark)
			_ = http.NewResponseController(w).Flush()
			select {
			case <-removed:
			case <-r.Context().Done():
			}
		}
	}))
	defer server.Close()

	news := wake.NewSignal()
	routes, err := NewRoutes(&rest.Config{Host: server.URL}, slog.New(slog.DiscardHandler), func(string) { news.Send() }, news.Send)
	if err != nil {
		t.Fatal(err)
	}
	defer wake.Start(t.Context(), routes.Run)()
	await := func(kind hosts.Kind, want int) {
		for {
			if found, err := routes.List(t.Context(), kind, "dev"); err == nil && len(found) == want {
				return
			}
			<-news
		}
	}

	await(hosts.Gateway, 0)
	await(hosts.HTTPRoute, 0)
	installed.Store(true)
	if found, err := routes.Live().List(t.Context(), hosts.HTTPRoute, "dev"); err != nil || len(found) != 1 {
		t.Fatalf("got %v, %v", found, err)
	}
	await(hosts.HTTPRoute, 1)
	installed.Store(false)
	close(removed)
	await(hosts.HTTPRoute, 0)

	for _, source := range []hosts.Source{routes, routes.Live()} {
		if _, err := source.List(t.Context(), hosts.Ingress, "dev"); err == nil {
			t.Error("Ingresses that are refused pass for none")
		}
	}
}
