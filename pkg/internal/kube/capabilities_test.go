package kube

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
)

func TestCapabilitiesOutliveABrokenAPI(t *testing.T) {
	answers := map[string]string{
		"/version": `{"major": "1", "minor": "35", "gitVersion": "v1.35.2"}`,
		"/api":     `{"versions": ["v1"]}`,
		"/api/v1":  `{"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod"}, {"name": "pods/status", "kind": "Pod"}]}`,
		"/apis": `{"groups": [{"name": "apps", "versions": [{"groupVersion": "apps/v1", "version": "v1"}]},
			{"name": "metrics.k8s.io", "versions": [{"groupVersion": "metrics.k8s.io/v1beta1", "version": "v1beta1"}]}]}`,
		"/apis/apps/v1": `{"groupVersion": "apps/v1", "resources": [{"name": "deployments", "kind": "Deployment"}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if answers[r.URL.Path] == "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	defer server.Close()
	accounts, err := NewAccounts(&rest.Config{Host: server.URL}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}

	info, apis, err := accounts.Capabilities(t.Context())
	if err != nil || info.GitVersion != "v1.35.2" {
		t.Fatalf("got version %v and error %v", info, err)
	}
	if diff := cmp.Diff([]string{"apps/v1", "apps/v1/Deployment", "metrics.k8s.io/v1beta1", "v1", "v1/Pod"}, apis); diff != "" {
		t.Error(diff)
	}

	server.Close()
	if _, _, err := accounts.Capabilities(t.Context()); err == nil || strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("want an error without the address, got %v", err)
	}
}
