package diff

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Environments compares the plans of two environments, which are in the given namespaces. That each names its own is no difference.
// It lists no objects, because none is written.
func Environments(from, to engine.Plan, fromNamespace, toNamespace string) v1alpha1.Diff {
	before := sideOf(from)
	for _, idIn := range []func(namespace string) engine.ID{render.NamespaceID, render.ClusterAccessID} {
		if n, ok := before[idIn(fromNamespace)]; ok {
			delete(before, n.ID)
			n.ID = idIn(toNamespace)
			before[n.ID] = n
		}
	}
	// A namespace is a whole string, or is quoted within one, as in the query of a check.
	renamed := strings.NewReplacer(`"`+fromNamespace+`"`, `"`+toNamespace+`"`, `\"`+fromNamespace+`\"`, `\"`+toNamespace+`\"`)
	onlyNamespace := func(c v1alpha1.FieldChange) bool {
		return renamed.Replace(string(c.From)) == string(c.To)
	}
	differing := func(changes []v1alpha1.Change) (kept []v1alpha1.Change) {
		for _, change := range changes {
			change.Retained = false
			change.Fields = slices.DeleteFunc(change.Fields, onlyNamespace)
			if change.Action == v1alpha1.ActionReplace {
				change.Action = v1alpha1.ActionUpdate
			}
			if len(change.Fields) > 0 || change.Action != v1alpha1.ActionUpdate {
				kept = append(kept, change)
			}
		}
		return kept
	}
	all := compare(before, to, nil)
	return v1alpha1.Diff{Namespace: differing(all.Namespace), Components: differing(all.Components)}
}
