package gate

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/calendar"
)

// WindowsAt says whether all of the given windows are open at a time, and when that changes, in the zone of the first.
// They have been checked. Any that cannot be read all the same are closed.
func WindowsAt(all []v1alpha1.Windows, now time.Time) v1alpha1.WindowStatus {
	calendars := make([]calendar.Calendar, len(all))
	for i, windows := range all {
		var err error
		if calendars[i], err = calendar.New(windows); err != nil {
			return v1alpha1.WindowStatus{Reason: "the windows cannot be read: " + err.Error()}
		}
	}
	return calendar.At(now, calendars...)
}
