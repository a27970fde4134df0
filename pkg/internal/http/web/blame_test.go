package web_test

import (
	"net/http"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestEventsAndBlameShowValuesReasonsAndRoutes(t *testing.T) {
	f := setUp(t)
	f.apply("default", shop+environment("dev", "parameters: {replicas: 2}"))
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	set := v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{"tag": v1alpha1.Value(`"2.0"`)}}
	_, err := f.Via(v1alpha1.RouteAPI).Because("a <b>fix").Set(t.Context(), "default", "dev", set)
	f.must(err)
	f.settle("default", "dev", v1alpha1.PhaseReady, "")

	p := f.signIn(adminToken)
	p.get(dev+"/blame").is(http.StatusOK).has("parameters.tag", "2.0", "Hides", "stack version 1", "via api", "Reason: a &lt;b&gt;fix")
	p.get(dev+"/rollback").submit("reason", "errors").confirm()
	p.get(dev+"/events").is(http.StatusOK).has("parameters.tag", "1.0", "2.0", "a &lt;b&gt;fix", "via api", "via page")
	p.get(dev+"/history").has("Reason: errors", "Reason: a &lt;b&gt;fix")
	p.get(dev+"/blame").has("rollback in revision 3", "Set aside:", "Reason: errors", "via page")
}

func TestThePagesSayWhoDeletedAnEnvironment(t *testing.T) {
	f := setUp(t)
	f.apply("default", shop+environment("dev", ""))
	f.settle("default", "dev", v1alpha1.PhaseReady, "")
	p := f.signIn(f.token("other", v1alpha1.RoleDeployer))
	p.get(dev+"/delete").submit("reason", "merged", "confirm", "yes")
	p.get(dev).is(http.StatusOK).has("by token:default/other: merged").lacks("by tester")

	f.must(f.store.Edit(t.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(t.Context(), "default", "dev")
		f.must(err)
		return tx.DeleteEnvironment(t.Context(), e)
	}))
	p.get(dev+"/history").is(http.StatusOK).has("Deleted by token:default/other", "Reason: merged", "Revision 1", "tester")
	p.get("/ui/tenants/default/environments/never/history").is(http.StatusNotFound)
}
