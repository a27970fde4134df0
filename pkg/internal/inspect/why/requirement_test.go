package why

import (
	"fmt"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestARequirementIsFollowedInItsOwnTenant(t *testing.T) {
	for tenant, want := range map[string]string{
		"default": "see what holds it up, with: stackbridge why base",
		"pay":     "see what holds it up, with: stackbridge why base -n pay",
	} {
		var q tracer
		q.Spec = fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}, "spec": {"environment": "base"}}`, v1alpha1.LabelTenant, tenant)
		if got := q.requirement().next; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
