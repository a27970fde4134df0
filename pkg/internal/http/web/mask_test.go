package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

func TestNoPageShowsAViewerASecret(t *testing.T) {
	const secret = "pw-3fa9c01b2d4e"
	f := setUp(t)
	f.watchCluster()
	f.apply("default", strings.Replace(shop, "values: {", "values: {auth: {password: "+secret+"}, ", 1)+environment("dev", ""))
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	f.apply("default", environment("dev", "components: {api: {helm: {values: {auth: {password: "+secret+"-2}}}}}"))
	f.settle("default", "dev", v1alpha1.PhaseFailed, "cannot use "+secret+"-2. ")

	viewer, deployer := f.signIn(f.token("viewer", v1alpha1.RoleViewer)), f.signIn(f.token("deployer", v1alpha1.RoleDeployer))
	for _, path := range pages {
		viewer.get(path).is(http.StatusOK).lacks(secret)
	}
	for _, path := range []string{dev, dev + "/history", dev + "/components/api"} {
		viewer.get(path).has(sensitive.Mask)
		deployer.get(path).has(secret).lacks(sensitive.Mask)
	}
}
