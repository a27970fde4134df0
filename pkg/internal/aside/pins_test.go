package aside_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/aside"
)

func TestOtherContentOfOneVersionIsSetAside(t *testing.T) {
	good := v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{Range: "*"}, Resolved: "v1", Digest: "a", Moved: true, ByTag: true}
	bad := v1alpha1.Pin{FloatingRef: good.FloatingRef, Resolved: "v1", Digest: "b"}
	running := aside.Documents{Revision: 1, Environment: []byte("{}"), Stack: []byte("{}"), Pins: []v1alpha1.Pin{good}}
	stored := running
	stored.Revision, stored.Pins = 2, []v1alpha1.Pin{bad}

	fields := aside.Undo{Stored: stored, History: []aside.Documents{running, stored}}.Fields()
	if got := stored.Without(fields, running).Pins[0]; got != good {
		t.Errorf("it is held to %+v", got)
	}
	if _, lacking := (aside.State{Fields: fields}).Promoted(v1alpha1.Cargo{Pins: stored.Pins}, fields); len(lacking) != 1 {
		t.Errorf("a promotion of what was undone lacks %+v", lacking)
	}
}
