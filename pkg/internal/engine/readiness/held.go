package readiness

import "strings"

// Held is an object in the inventory of a HelmRelease or a Kustomization.
type Held struct{ Namespace, Name, Group, Kind string }

// ParseHeld reads an entry's ID, which is NAMESPACE_NAME_GROUP_KIND. Only the name can hold an underscore, and two stand for a colon.
func ParseHeld(id string) (Held, bool) {
	parts := strings.Split(id, "_")
	if len(parts) < 4 {
		return Held{}, false
	}
	last := len(parts) - 1
	name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
	return Held{Namespace: parts[0], Name: name, Group: parts[last-1], Kind: parts[last]}, true
}
