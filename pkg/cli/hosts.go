package cli

import (
	"io"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// sayURLs follows a wait with where each environment that is Ready can be reached.
func sayURLs(w io.Writer, statuses []v1alpha1.EnvironmentStatus) {
	for _, s := range statuses {
		if s.Phase != v1alpha1.PhaseReady {
			continue
		}
		for _, url := range s.URLs {
			say(w, "%s: %s", qualified(s.Tenant, s.Name), url)
		}
		sayWarnings(w, s)
		for _, claim := range s.UnusedClaims {
			say(w, "%s: volume claim %s is unused; to delete it, run: %s", qualified(s.Tenant, s.Name), claim.Name, claim.DeleteWith)
		}
	}
}

func sayWarnings(w io.Writer, s v1alpha1.EnvironmentStatus) {
	for _, warning := range slices.Concat(s.HostWarnings, s.ObjectWarnings) {
		say(w, "%s: warning: %s", qualified(s.Tenant, s.Name), warning)
	}
}

// leftoverSection lists all that a deletion leaves, or without one, what has been left already.
func leftoverSection(list []v1alpha1.Leftover, deleting bool) string {
	list = slices.DeleteFunc(slices.Clone(list), func(l v1alpha1.Leftover) bool { return !deleting && !l.Dropped })
	return section(list, "LEFT-BEHIND NAME COMPONENT", func(l v1alpha1.Leftover) []string {
		return []string{string(l.Kind), l.Name, orDash(l.Component)}
	})
}
