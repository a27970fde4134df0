package readiness

import (
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// ParseInventoryID reads an ID in the inventory of a HelmRelease or a Kustomization, which is NAMESPACE_NAME_GROUP_KIND.
// Only the name can hold an underscore, and two stand for a colon.
func ParseInventoryID(id string) (v1alpha1.Object, bool) {
	parts := strings.Split(id, "_")
	if len(parts) < 4 {
		return v1alpha1.Object{}, false
	}
	last := len(parts) - 1
	name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
	return v1alpha1.Object{Namespace: parts[0], Name: name, Group: parts[last-1], Kind: parts[last]}, true
}
