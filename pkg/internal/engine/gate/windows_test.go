package gate

import (
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestWindowsAreOpenOnlyIfAllAre(t *testing.T) {
	now := time.Date(2027, time.June, 1, 8, 0, 0, 0, time.UTC)
	all := []v1alpha1.Windows{
		{TimeZone: "Europe/Berlin", Allow: []v1alpha1.Window{{Cron: "0 9 * * *", Duration: "7h"}}},
		{Deny: []v1alpha1.Window{{From: "2027-06-01", Until: "2027-06-01 12:00", Reason: "audit"}}},
	}
	if got := WindowsAt(all[:1], now); !got.Open || got.ClosesAt.Format(time.RFC3339) != "2027-06-01T16:00:00+02:00" {
		t.Errorf("the first alone: %+v", got)
	}
	if got := WindowsAt(all, now); got.Open || got.Reason != "audit" || got.OpensAt.Format(time.RFC3339) != "2027-06-01T14:00:00+02:00" {
		t.Errorf("both: %+v", got)
	}
}

func TestWindowsThatCannotBeReadAreClosed(t *testing.T) {
	got := WindowsAt([]v1alpha1.Windows{{TimeZone: "Mars/Olympus"}}, time.Now())
	if got.Open || !strings.Contains(got.Reason, "Mars/Olympus") {
		t.Errorf("got %+v", got)
	}
}
