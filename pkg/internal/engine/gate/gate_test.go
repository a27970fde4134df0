package gate_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
)

func TestAResumeEndsTheHoldThatFitsBest(t *testing.T) {
	holds := gate.Holds{}.
		With(v1alpha1.Hold{Kind: v1alpha1.HoldFreeze, By: "alice", Selector: "stage=prod", Reason: "holidays"}).
		With(v1alpha1.Hold{Kind: v1alpha1.HoldFreeze, By: "alice", Selector: "stage=prod", Reason: "holidays"}).
		With(v1alpha1.Hold{Kind: v1alpha1.HoldFreeze, By: "bob", Reason: "incident"}).
		With(v1alpha1.Hold{Kind: v1alpha1.HoldRollback, By: "carol", Reason: "slow"})
	for _, test := range []struct {
		by, selector string
		number       int
	}{
		{"alice", "", 1}, {"bob", "", 2}, {"carol", "", 3}, {"dave", "", 3},
		{"bob", "stage=prod", 1}, {"bob", "region=eu", 2}, {"carol", "region=eu", 0},
	} {
		if h, _ := holds.Meant(test.by, test.selector); h.Number != test.number {
			t.Errorf("%s with %q ends %+v, want hold %d", test.by, test.selector, h, test.number)
		}
	}
	if h, found := holds.Of(v1alpha1.HoldRollback).Meant("carol", "stage=prod"); found {
		t.Errorf("a selector ends %+v", h)
	}
}
