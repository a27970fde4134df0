package web

import (
	"cmp"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// incomplete is the state of a promotion or a rollout that has ended without all that it was to carry.
const incomplete = "Incomplete"

// stateOf is an environment's phase, unless that would hide what has happened since.
func stateOf(s v1alpha1.EnvironmentStatus) string {
	switch {
	case s.Phase == v1alpha1.PhaseRolledBack && s.Rollback.Phase != v1alpha1.PhaseReady:
		return string(s.Rollback.Phase)
	case s.ReadyAt.IsZero():
		return string(s.Phase)
	case s.Health == v1alpha1.HealthDegraded:
		return string(s.Health)
	case len(s.Lacks) > 0:
		return incomplete
	case s.Warning != "":
		return "Warning"
	}
	return string(v1alpha1.PhaseReady)
}

// headline says whether the last change is out.
func headline(s v1alpha1.EnvironmentStatus) string {
	revision := fmt.Sprint("Revision ", s.RequestedRevision)
	if !s.ReadyAt.IsZero() && s.Phase != v1alpha1.PhaseReady {
		revision += ", which was late,"
	}
	switch state := stateOf(s); {
	case s.Phase == v1alpha1.PhaseRolledBack && tone(state) == "bad":
		return fmt.Sprintf("The rollback to revision %d has not succeeded", s.Rollback.Restores)
	case s.Phase == v1alpha1.PhaseRolledBack && tone(state) == "busy":
		return revision + " is being rolled back"
	case s.Phase == v1alpha1.PhaseDeleting:
		return "It is being deleted"
	case s.Phase == v1alpha1.PhaseSuspended:
		return "A change waits until the environment is resumed"
	default:
		return revision + " " + cmp.Or(outcomes[state], "is "+state)
	}
}

var outcomes = map[string]string{
	"Progressing": "is rolling out", "Failed": "has failed", "TimedOut": "was not ready by its deadline",
	"Ready": "is out", "Degraded": "is out, but not all of it runs", "Warning": "was out when last seen",
	"RolledBack": "has been rolled back", incomplete: "is ready, but does not run what was tested",
	"AwaitingApproval": "awaits approval", "AwaitingWindow": "awaits its window", "Rejected": "was rejected",
}

// note is the one line that says what is wrong with an environment, or how far it has got.
func note(s v1alpha1.EnvironmentStatus) string {
	var ready int
	var degraded string
	for _, c := range s.Components {
		if c.Phase == v1alpha1.PhaseReady {
			ready++
		}
		if c.Health == v1alpha1.HealthDegraded && degraded == "" {
			degraded = c.Name + ": " + c.Message
		}
	}
	var otherwise string
	switch state := stateOf(s); {
	case !s.ReadyAt.IsZero():
		s.Message = ""
	case s.Phase == v1alpha1.PhaseRolledBack && tone(state) == "bad":
		s.Message = "the rollback: " + s.Rollback.Message
	case state == string(v1alpha1.PhaseProgressing) && len(s.Components) > 0:
		otherwise = fmt.Sprintf("%d of %s ready", ready, phrase.Count(len(s.Components), "component"))
	}
	return cmp.Or(s.Warning, s.RootCause(), s.Message, degraded, otherwise)
}

// group sorts environments by how much they need a look.
type group int

const (
	problems group = iota
	awaitingApproval
	underWay
	held
	healthy
)

func groupOf(s v1alpha1.EnvironmentStatus) group {
	switch t := tone(stateOf(s)); {
	case t == "bad", s.Health == v1alpha1.HealthDegraded, s.Warning != "":
		return problems
	case s.Phase == v1alpha1.PhaseAwaitingApproval:
		return awaitingApproval
	case t == "busy":
		return underWay
	case t != "ok", s.Suspension != nil:
		return held
	}
	return healthy
}
