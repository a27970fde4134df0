package cli

import (
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestWhatStaysIsListedEvenIfTheEnvironmentGoesAtOnce(t *testing.T) {
	var gone atomic.Bool
	sh := serving(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Method == http.MethodDelete:
			gone.Store(true)
			w.WriteHeader(http.StatusNoContent)
		case gone.Load():
			w.WriteHeader(http.StatusNotFound)
		default:
			encoder := json.NewEncoder(w)
			_ = encoder.Encode(v1alpha1.EnvironmentStatus{Name: "dev", Phase: v1alpha1.PhaseReady, Leftovers: []v1alpha1.Leftover{
				{Kind: v1alpha1.LeftoverHost, Name: "a.test", Component: "web"},
				{Kind: v1alpha1.LeftoverData, Name: "bucket", Component: "cloud", Dropped: true},
			}})
		}
	}))
	for _, line := range []string{"delete environment dev", "delete environment dev --wait"} {
		gone.Store(false)
		sh.run(0, "status dev").mentions("Data         bucket  cloud").hides("a.test")
		sh.run(0, line).mentions("Host         a.test  web", "Data         bucket  cloud")
	}
}

func TestTheHostsExampleGivesEachEnvironmentItsOwnName(t *testing.T) {
	newShell(t).run(0, "render -f ../../examples/hosts").mentions(
		"host: pr-41.apps.example.com", "- pr-41.apps.example.com", "host: pr-42.apps.example.com", "- pr-42.apps.example.com",
		"cert-manager.io/cluster-issuer: letsencrypt", "className: traefik")
}
