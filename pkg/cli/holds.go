package cli

import (
	"fmt"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func describeHolds(s v1alpha1.EnvironmentStatus) string {
	if len(s.Holds) > 1 {
		return fmt.Sprintf("by %d holds, of which each resume ends one", len(s.Holds))
	}
	return describeSuspension(s.Suspension)
}

// holdSection leaves a single hold to describeHolds.
func holdSection(holds []v1alpha1.Hold) string {
	if len(holds) < 2 {
		return ""
	}
	return section(holds, "HOLD KIND BY SINCE REASON", func(h v1alpha1.Hold) []string {
		return []string{strconv.Itoa(h.Number), string(h.Kind), h.By, stamp(h.At), h.Reason}
	})
}

func setAsideRow(s v1alpha1.SetAside) []string { return []string{s.String(), strconv.Itoa(s.Revision)} }
