package readiness

import "strings"

// InventoryObject is an object in the inventory of a HelmRelease or a Kustomization.
type InventoryObject struct{ Namespace, Name, Group, Kind string }

// ParseInventoryID reads an entry's ID, which is NAMESPACE_NAME_GROUP_KIND.
// Only the name can hold an underscore, and two stand for a colon.
func ParseInventoryID(id string) (InventoryObject, bool) {
	parts := strings.Split(id, "_")
	if len(parts) < 4 {
		return InventoryObject{}, false
	}
	last := len(parts) - 1
	name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
	return InventoryObject{Namespace: parts[0], Name: name, Group: parts[last-1], Kind: parts[last]}, true
}
