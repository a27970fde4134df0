package store

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

func TestThePinOfAnAnswerIsMaskedIfThatHoldsASecret(t *testing.T) {
	pin := v1alpha1.Pin{Resolved: "sha256:" + strings.Repeat("ab", 32)}
	pin.Config.File = "deployment.yaml"
	known := sensitive.Known{}.Learn(map[string]any{"password": "made-up"})
	for spec, want := range map[string]string{`{"a": "made-up"}`: "sha256:" + sensitive.Mask, `{"a": "b"}`: pin.Resolved} {
		plan := rollout.Plan{Nodes: []rollout.Node{
			{ID: "Artifact/app", Kind: rollout.KindArtifact, Spec: []byte(spec)},
			{ID: "OCIRepository/app", After: []rollout.ID{"Artifact/app"}},
			{ID: "Kustomization/app", Part: "app", After: []rollout.ID{"OCIRepository/app"}},
		}}
		shown := pin
		if withDigests(known, plan, []v1alpha1.Pin{pin}).Masker().Reply(&shown); shown.Resolved != want {
			t.Errorf("the pin of %s is shown as %s", spec, shown.Resolved)
		}
	}
}
