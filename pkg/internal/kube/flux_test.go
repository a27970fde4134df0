package kube

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"testing"

	"k8s.io/client-go/rest"
)

func TestFluxCRDsListsTheServedVersions(t *testing.T) {
	const installed = "helmreleases.helm.toolkit.fluxcd.io"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) != installed {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"spec": {"versions": [{"name": "v2", "served": true}, {"name": "v2beta1", "served": false}]}}`)
	}))
	defer server.Close()
	c, err := Client(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	crds, err := FluxCRDs(t.Context(), c)
	if err != nil || !slices.ContainsFunc(crds, func(crd CRD) bool { return crd.Name == installed }) {
		t.Fatalf("got %v and %v", crds, err)
	}
	for _, crd := range crds {
		var want []string
		if crd.Name == installed {
			want = []string{"v2"}
		}
		if !slices.Equal(crd.Served, want) {
			t.Errorf("got %+v", crd)
		}
	}
}
