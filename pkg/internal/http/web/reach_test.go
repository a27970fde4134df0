package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestPagesKeepToTheReachOfALimitedRole(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop+environment("dev", "")+environment("classified", ""))
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	f.settle("default", "classified", v1alpha1.PhaseReady, "")
	_, err := f.Clone(t.Context(), "default", "preview", v1alpha1.CloneRequest{From: "dev"})
	f.must(err)
	created, err := f.CreateToken(t.Context(), "default", v1alpha1.TokenRequest{
		Name: "previews", Role: v1alpha1.RoleDeployer, Reach: v1alpha1.Reach{ClonesOf: "dev"},
	})
	f.must(err)

	p := f.signIn(created.Secret)
	for _, path := range pages {
		p.get(path).is(http.StatusOK).lacks("classified")
	}
	preview := strings.TrimSuffix(dev, "dev") + "preview"
	p.get("/ui/").has("preview")
	p.get(preview).has("Retry")
	p.get(preview + "/retry").is(http.StatusOK).confirm().at(preview)
	p.get(dev).lacks("Retry")
	p.get(dev + "/retry").is(http.StatusForbidden)
	p.get(strings.TrimSuffix(create, "/new")).lacks("New environment")
	p.get(strings.TrimSuffix(dev, "dev") + "classified").is(http.StatusForbidden)
}
