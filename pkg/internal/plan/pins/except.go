package pins

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Except leaves out the heads that lead to one of the given pins.
func Except(heads []Head, pins []v1alpha1.Pin) []Head {
	return slices.DeleteFunc(slices.Clone(heads), func(h Head) bool { return Has(pins, h.Pin) })
}
