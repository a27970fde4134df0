package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// shortfall gives an error for a revision that is Ready, and yet is not out.
//
// Health is that of the whole environment. It does not count against a revision that the caller has just made,
// or one team's broken component would fail every other team's release.
func shortfall(title string, ref v1alpha1.RevisionRef, s v1alpha1.EnvironmentStatus) error {
	revision := fmt.Sprintf("%s: revision %d", title, s.RequestedRevision)
	var lines []string
	if len(s.Lacks) > 0 {
		lines = append(lines, revision+" is Ready, but does not run what was tested")
		for _, lack := range s.Lacks {
			lines = append(lines, "  "+hang(lack.String(), "    "))
		}
	}
	switch {
	case s.Health == v1alpha1.HealthDegraded && !ref.New && s.ActiveRevision == s.RequestedRevision:
		lines = append(lines, revision+" was Ready, but is Degraded now")
		for _, c := range s.Components {
			if c.Health == v1alpha1.HealthDegraded {
				lines = append(lines, "  "+phrase.Clause(c.Name, hang(c.Message, "    ")))
			}
		}
		lines = append(lines, "Find the cause with: "+phrase.Command(s.Tenant, "why", s.Name))
	case len(s.Lacks) > 0:
		lines = append(lines, "Have a parameter with x-promote: true choose each image; if the difference is meant, promote with --allow-difference "+
			s.Lacks[0].Component)
	default:
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}
