package readiness

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestParseInventoryID(t *testing.T) {
	for id, want := range map[string]v1alpha1.Object{
		"shop_api_apps_Deployment": {Namespace: "shop", Name: "api", Group: "apps", Kind: "Deployment"},
		"shop_api__Service":        {Namespace: "shop", Name: "api", Kind: "Service"},
		"_shop__Namespace":         {Name: "shop", Kind: "Namespace"},
		"_system__read_all_rbac.authorization.k8s.io_ClusterRole": {
			Name: "system:read_all", Group: "rbac.authorization.k8s.io", Kind: "ClusterRole",
		},
		"shop_api_Service": {},
		"Secret/api":       {},
	} {
		if got, ok := ParseInventoryID(id); got != want || ok != (want != v1alpha1.Object{}) {
			t.Errorf("%s: got %+v, %t; want %+v", id, got, ok, want)
		}
	}
}
