package delivery

import (
	"bytes"
	"encoding/json"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// needsReplacing reports whether a server-side apply by the given manager may give live another spec than m's.
// That leaves what others have added, and makes a null of a map that it empties. To Helm a null drops the chart's default.
func (m manifest) needsReplacing(live client.Object, manager string) bool {
	return m.Spec != nil && (slices.ContainsFunc(live.GetManagedFields(), setsSpecBeside(manager)) || m.anyLeaf(live, reshaped))
}

// nulled reports whether an apply has left live, a HelmRelease, with a null in place of one of m's empty maps.
func (m manifest) nulled(live client.Object) bool {
	hr, ok := live.(*helmv2.HelmRelease)
	if !ok || hr.Spec.Values == nil || !bytes.Contains(hr.Spec.Values.Raw, []byte("null")) {
		return false
	}
	return m.anyLeaf(live, func(have, want any) bool { return have == nil && isMap(want) })
}

// reshaped reports whether one of the two is a map, unless both are empty ones.
func reshaped(have, want any) bool {
	old, wasMap := have.(map[string]any)
	return len(old) > 0 || wasMap != isMap(want)
}

func isMap(value any) bool {
	_, is := value.(map[string]any)
	return is
}

// anyLeaf tests each value of m's spec that has no fields against what live has in its place, if it has anything.
func (m manifest) anyLeaf(live client.Object, test func(have, want any) bool) bool {
	var walk func(have, want any) bool
	walk = func(have, want any) bool {
		old, _ := have.(map[string]any)
		next, _ := want.(map[string]any)
		for key, value := range next {
			if before, had := old[key]; had && walk(before, value) {
				return true
			}
		}
		return len(next) == 0 && test(have, want)
	}
	var spec any
	return json.Unmarshal(m.Spec, &spec) == nil && walk(specOf(live), spec)
}
