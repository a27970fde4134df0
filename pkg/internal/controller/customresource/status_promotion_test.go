package customresource

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestStatusSaysWhatBlocksAPromotion(t *testing.T) {
	r := newScene().dev
	r.stored.Environment.Promotion = &v1alpha1.PromotionStatus{From: "qa", Phase: v1alpha1.PromotionBlocked, Revision: 4, Message: "why"}
	if got := r.statusWith(condition{ready, "Ready", ""}).Promotion; got != "of revision 4 from qa is Blocked: why" {
		t.Errorf("got %q", got)
	}
}
