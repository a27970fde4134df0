package cli

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func TestEachApplicationHasItsOwnRow(t *testing.T) {
	status := v1alpha1.EnvironmentStatus{
		Phase: v1alpha1.PhaseFailed,
		Components: []v1alpha1.ComponentStatus{{
			Name: "apps", Phase: v1alpha1.PhaseFailed, Message: "beta: no image",
			Applications: []v1alpha1.ApplicationStatus{
				{Name: "alpha", Phase: v1alpha1.PhaseReady}, {Name: "beta", Phase: v1alpha1.PhaseFailed, Message: "no image"},
			},
		}},
		Pins: []v1alpha1.PinStatus{{Pin: v1alpha1.Pin{
			FloatingRef: v1alpha1.FloatingRef{Config: v1alpha1.ConfigRef{Application: "shop"}}, Resolved: "sha256:0123456789abcdef",
		}}},
	}
	shown := map[string]string{"status": describeStatus(status)}
	var piped, drawn strings.Builder
	for _, view := range []display{newTranscript(&piped), newBoard(painter{out: &drawn}, func() size { return size{80, 24} })} {
		view.update("prd", client.Progress{Status: status})
		view.close()
	}
	shown["a pipe"] = piped.String()
	shown["a terminal"] = drawn.String()
	for where, text := range shown {
		words := strings.Join(strings.Fields(text), " ")
		if !strings.Contains(words, "apps/alpha Ready") || !strings.Contains(words, "apps/beta Failed") ||
			strings.Contains(words, "beta: no image") {
			t.Errorf("%s shows:\n%s", where, text)
		}
	}
	if !strings.Contains(shown["status"], " 0123456789ab ") {
		t.Errorf("the pin is not brief:\n%s", shown["status"])
	}
}
