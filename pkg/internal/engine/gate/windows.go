package gate

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// WindowsAt says whether all of the given windows are open at a time, and when that changes. They have been checked.
func WindowsAt(all []v1alpha1.Windows, now time.Time) v1alpha1.WindowStatus {
	panic("not written yet")
}
