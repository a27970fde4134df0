package readiness

import "testing"

func TestParseHeld(t *testing.T) {
	for id, want := range map[string]InventoryObject{
		"shop_api_apps_Deployment": {"shop", "api", "apps", "Deployment"},
		"shop_api__Service":        {"shop", "api", "", "Service"},
		"_shop__Namespace":         {"", "shop", "", "Namespace"},
		"_system__read_all_rbac.authorization.k8s.io_ClusterRole": {"", "system:read_all", "rbac.authorization.k8s.io", "ClusterRole"},
		"shop_api_Service": {},
		"Secret/api":       {},
	} {
		if got, ok := ParseInventoryID(id); got != want || ok != (want != InventoryObject{}) {
			t.Errorf("%s: got %+v, %t; want %+v", id, got, ok, want)
		}
	}
}
