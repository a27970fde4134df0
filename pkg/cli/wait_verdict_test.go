package cli

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestARollbackInPartFailsOnlyThoseWhoseChangeItLeavesOut(t *testing.T) {
	// Revision 2 has brought api, 3 has brought web, and 4 goes on without api.
	awaited, partial := starting(), status("Ready")
	awaited.RequestedRevision = 3
	partial.SetAside = []v1alpha1.SetAside{{Kind: v1alpha1.SetAsideEnvironment, Field: "spec.parameters.api", Revision: 2, UndoneBy: 4}}
	later := partial
	later.RequestedRevision = 6
	before := partial
	before.RequestedRevision = 3
	for name, test := range map[string]struct {
		line     string
		revision int
		statuses []any
		code     int
	}{
		"the same set again":                  {"set preprod api=1 --wait", 3, []any{awaited, partial}, 1},
		"the other team's set again":          {"set preprod web=1 --wait", 3, []any{awaited, partial}, 0},
		"the same files again":                {"apply -f - --wait", 3, []any{partial}, 1},
		"files after the rollback":            {"apply -f - --wait", 5, []any{later}, 0},
		"a wait before the rollback":          {"wait preprod", 0, []any{awaited, partial}, 1},
		"a wait after the rollback":           {"wait preprod", 0, []any{partial}, 1},
		"a rollback that has changed nothing": {"wait preprod", 0, []any{before}, 0},
		"a wait for a later change":           {"wait preprod", 0, []any{later}, 0},
		"a wait for the kept revision":        {"wait preprod --revision 3", 0, []any{partial}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			refs := []v1alpha1.RevisionRef{{Tenant: "default", Environment: "preprod", Revision: test.revision}}
			ran := script{
				"POST /api/v1/apply":                          {v1alpha1.ApplyResult{Revisions: refs}},
				`POST preprod/set {"parameters":{"api":"1"}}`: {v1alpha1.ChangeResult{Revisions: refs}},
				`POST preprod/set {"parameters":{"web":"1"}}`: {v1alpha1.ChangeResult{Revisions: refs}},
				"GET preprod/status":                          test.statuses,
			}.shell(t).run(test.code, test.line, both)
			if test.code != 0 {
				ran.complains("is Ready, but without spec.parameters.api of revision 2")
			}
		})
	}
}

func TestNoMessageChangesAnExitCode(t *testing.T) {
	texts := []string{"", "timed out", "failed", "warning: failed", "Ready"}
	for phase, want := range map[v1alpha1.Phase]int{
		v1alpha1.PhaseReady: exitDone, v1alpha1.PhaseFailed: exitFailed, v1alpha1.PhaseTimedOut: exitTimedOut,
		v1alpha1.PhaseRolledBack: exitFailed, v1alpha1.PhaseSuspended: exitFailed, v1alpha1.PhaseDeleting: exitFailed,
	} {
		for _, message := range texts {
			for _, other := range texts {
				s := v1alpha1.EnvironmentStatus{Phase: phase, Message: message, Warning: other}
				s.Components = []v1alpha1.ComponentStatus{{Name: "db", Phase: phase, Message: other}}
				got := exitDone
				if err := verdict("prod", s, nil); err != nil {
					got = exitCode(err)
				}
				if got != want {
					t.Errorf("%s with %q and %q exits with %d, want %d", phase, message, other, got, want)
				}
			}
		}
	}
}
