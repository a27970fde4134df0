package why

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// requirement points at the other environment, whose trouble is its own to explain.
func (t tracer) requirement() finding {
	required, _ := render.RequirementOf(t.Node) // Its driver has read it.
	name := required.Environment
	f := finding{
		reason: v1alpha1.ReasonRequirement, summary: "the required environment " + name + " is not ready",
		next: "see what holds it up, with: stackbridge why " + name + tenantFlag(t.Node),
	}
	if required.Component != "" {
		f.summary = "it is borrowed from " + name + ", where it is not Ready and Healthy"
	}
	if t.Failure != "" {
		f.next += "; once it is Ready, run: $retry"
	}
	return f
}

// tenantFlag is what a command needs to reach the tenant that n was rendered for.
func tenantFlag(n engine.Node) string {
	var rendered metav1.PartialObjectMetadata
	_ = json.Unmarshal(n.Spec, &rendered) // Its driver has read it.
	return phrase.TenantFlag(rendered.Labels[v1alpha1.LabelTenant])
}
