package web_test

import (
	"net/http"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// settleWith makes the newest revision Ready, with an image in the component db.
func (f *fixture) settleWith(name, image string) {
	f.Helper()
	f.settle("default", name, v1alpha1.PhaseReady, "")
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		return tx.SetContents(f.Context(), e, contents.Contents{Nodes: map[engine.ID]contents.Node{
			"HelmRelease/db": {Component: "db", Runs: contents.Runs{Lasting: []string{image}}},
		}})
	}))
}

func TestThePageShowsTestedImagesThatAreLacking(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop+environment("dev", "")+environment("tested", `parameters: {tag: "2.0"}`))
	f.settleWith("tested", "db:16")
	f.settleWith("dev", "db:15")
	admin := f.signIn(adminToken)

	form := admin.get(dev+"/promote").has("db runs db:15 in place of db:16", "May differ").lacks("--allow-difference")
	form.submit("differences", "db").is(http.StatusOK).lacks("in place of")

	f.settleWith("dev", "db:16")
	admin.get(dev + "/promote").confirm()
	f.settleWith("dev", "db:15")
	admin.get(dev).has("is ready, but does not run what was tested", "db runs db:15 in place of db:16")
}
