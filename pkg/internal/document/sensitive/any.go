package sensitive

import (
	"maps"
	"slices"
)

// Any reports whether k knows of a secret that is no false alarm.
func (k Known) Any() bool { return slices.Contains(slices.Collect(maps.Values(k.secrets())), true) }
