package store

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

func TestThePinOfAnAnswerIsMaskedIfThatHoldsASecret(t *testing.T) {
	pin := v1alpha1.Pin{Resolved: "sha256:" + strings.Repeat("ab", 32)}
	pin.Config.File = "deployment.yaml"
	known := sensitive.Known{}.Learn(map[string]any{"password": "made-up"})
	for spec, want := range map[string]string{`{"a": "made-up"}`: "sha256:" + sensitive.Mask, `{"a": "b"}`: pin.Resolved} {
		plan := engine.Plan{Nodes: []engine.Node{
			{ID: "Artifact/app", Kind: nodekind.Artifact, Spec: []byte(spec)},
			{ID: "OCIRepository/app", After: []engine.ID{"Artifact/app"}},
			{ID: "Kustomization/app", Part: "app", After: []engine.ID{"OCIRepository/app"}},
		}}
		shown := pin
		withDigests(known, plan, []v1alpha1.Pin{pin}).Masker().Reply(&shown)
		if shown.Resolved != want {
			t.Errorf("the pin of %s is shown as %s", spec, shown.Resolved)
		}
	}
}
