package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// verdict turns the end of a wait into an error. Only Ready gives none.
//
// The exit code follows from the phase and from err's type. Here and in [report], one message is compared
// with another only so that the same text is not printed twice.
func verdict(title string, s v1alpha1.EnvironmentStatus, err error) error {
	revision := fmt.Sprintf("%s: revision %d", title, s.RequestedRevision)
	hint := "\nApply a fix, or try again with: " + phrase.Command(s.Tenant, "retry", s.Name)
	if len(s.SetAside) > 0 {
		hint = "\nIt is set aside. Correct it, or bring it back with: " + phrase.Command(s.Tenant, "retry", s.Name) +
			"\nTo go on without it, give retry the flag --keep-aside."
	}
	if s.Suspension != nil {
		hint = "\nIt is suspended until: " + phrase.Command(s.Tenant, "resume", s.Name)
	}
	if s.Suspension != nil && len(s.SetAside) > 0 {
		hint += "\nThat brings back what was rolled back, so correct it first, or add --keep-aside."
	}
	if s.Rollback != nil && s.ActiveRevision > s.RequestedRevision {
		// The components are the rollback's by now.
		s.Components = nil
	}
	if s.Warning != "" && s.Warning == s.Message {
		// The warning is the cause, and names its own way out.
		s.Warning = ""
		hint = ""
	}
	switch {
	case errors.Is(err, client.ErrOverdue):
		return exitError{errors.New(report(revision+" is past its deadline, with no verdict", s)), exitTimedOut}
	case err != nil:
		return fmt.Errorf("%s has no verdict: %w", title, err)
	case s.Phase == v1alpha1.PhaseReady && s.NeedsAdoption:
		return errors.New(phrase.Clause(revision+" was Ready, but may no longer run", s.Warning))
	case s.Phase == v1alpha1.PhaseReady:
		return nil
	case s.Phase == v1alpha1.PhaseTimedOut:
		return exitError{errors.New(report(revision+" timed out", s) + causes(s.Findings) + hint), exitTimedOut}
	case s.Phase == v1alpha1.PhaseFailed:
		return errors.New(report(revision+" failed", s) + causes(s.Findings) + hint)
	case s.Phase == v1alpha1.PhaseRejected:
		return errors.New(revision + " was " + s.Message + hint)
	case s.Phase == v1alpha1.PhaseRolledBack:
		return errors.New(revision + " was " + s.Message + hint)
	case s.Phase == v1alpha1.PhaseSuspended:
		return errors.New(title + " is " + s.Message)
	case s.Phase == v1alpha1.PhaseDeleting:
		return errors.New(title + " is being deleted")
	}
	return errors.New(phrase.Clause(fmt.Sprintf("%s is %s", revision, s.Phase), s.Message))
}

// report explains a failure or a timeout: each component at fault, with Flux's whole message and what it blocks.
func report(headline string, s v1alpha1.EnvironmentStatus) string {
	var lines []string
	for _, component := range componentsAtFault(s) {
		lines = append(lines, "  "+phrase.Clause(component.Name+" "+string(component.Phase), hang(component.Message, "    ")))
		var blocked []string
		for _, other := range s.Components {
			if slices.Contains(other.BlockedBy, component.Name) {
				blocked = append(blocked, other.Name)
			}
		}
		if len(blocked) > 0 {
			lines = append(lines, "    blocks: "+strings.Join(blocked, ", "))
		}
		// The revision's message often repeats a component's.
		if component.Message != "" && strings.Contains(s.Message, component.Message) {
			s.Message = ""
		}
	}
	if s.Rollback != nil {
		lines = append(lines, "  rollback: "+hang(describeRollback(s.Rollback), "    "))
	}
	if s.Warning != "" {
		lines = append(lines, "  warning: "+hang(s.Warning, "    "))
	}
	return strings.Join(append([]string{phrase.Clause(headline, hang(s.Message, "  "))}, lines...), "\n")
}

// componentsAtFault are the components that have failed or, if none has, those that are under way.
func componentsAtFault(s v1alpha1.EnvironmentStatus) []v1alpha1.ComponentStatus {
	in := func(phases ...v1alpha1.Phase) []v1alpha1.ComponentStatus {
		return slices.DeleteFunc(slices.Clone(s.Components), func(c v1alpha1.ComponentStatus) bool {
			return !slices.Contains(phases, c.Phase)
		})
	}
	if failed := in(v1alpha1.PhaseFailed, v1alpha1.PhaseTimedOut); len(failed) > 0 {
		return failed
	}
	return in(v1alpha1.PhaseProgressing, v1alpha1.PhaseDeleting)
}

// deletionOverdue is the verdict on a deletion that is past its deadline.
func deletionOverdue(title string, s v1alpha1.EnvironmentStatus) error {
	return exitError{errors.New(report(title+" is not gone at its deadline; the deletion goes on", s) + rootCauses(s)), exitTimedOut}
}

// rootCauses is what they add to a report that has no findings.
func rootCauses(s v1alpha1.EnvironmentStatus) string {
	var text strings.Builder
	for _, cause := range s.RootCauses {
		fmt.Fprintf(&text, "\nCause: %s\n  next: %s", cause, cause.Next)
	}
	return text.String()
}

// notRunningError gives an error for a revision that is Ready, but is Degraded now or lacks a tested image.
//
// Health is that of the whole environment. It does not count against a revision that the caller has just made,
// or one team's broken component would fail every other team's release.
func notRunningError(title string, ref v1alpha1.RevisionRef, s v1alpha1.EnvironmentStatus) error {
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
		lines[len(lines)-1] += rootCauses(s)
		lines = append(lines, "Find the cause with: "+phrase.Command(s.Tenant, "why", s.Name))
	case len(s.Lacks) > 0:
		lines = append(lines, "Have a parameter with x-promote: true choose each image; "+
			"if the difference is meant, promote with --allow-difference "+s.Lacks[0].Component)
	default:
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}

// askedFor reports whether a command has asked for a field that a rollback has set aside. ref is the revision that it waits for.
type askedFor func(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool

// askedIfRepeated suits most commands. One that has made no revision may be the repeat of any change in the awaited one.
func askedIfRepeated(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool {
	return !ref.New && field.Revision <= ref.Revision && field.UndoneBy > ref.Revision
}

// askedInNewest counts every change in the newest revision, which may itself be a partial rollback.
func askedInNewest(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool {
	return field.Revision <= ref.Revision && field.UndoneBy >= ref.Revision
}

// askedForNothing is for a command that cares only for the verdict on its revision.
func askedForNothing(v1alpha1.RevisionRef, v1alpha1.SetAside) bool { return false }

// askedForParameters counts the given parameters, whichever revision has brought their values.
func askedForParameters(parameters map[string]v1alpha1.Value) askedFor {
	return func(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool {
		path, isParameter := strings.CutPrefix(field.Field, "spec.parameters.")
		name, _, _ := strings.Cut(path, ".")
		named := field.Kind == v1alpha1.SetAsideEnvironment && isParameter && parameters[name] != nil
		return named && field.Revision <= ref.Revision
	}
}

// undoneError gives an error for a revision that is Ready because a rollback has left out what the command asked for.
func undoneError(title string, ref v1alpha1.RevisionRef, s v1alpha1.EnvironmentStatus, asked askedFor) error {
	var fields []string
	how := "rolled back"
	for _, field := range s.SetAside {
		// A rollback that came later is no part of this verdict.
		if field.UndoneBy <= s.RequestedRevision && asked(ref, field) {
			fields = append(fields, fmt.Sprintf("%s of revision %d", field, field.Revision))
			if field.Rejected {
				how = "rejected"
			}
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fmt.Errorf("%s: revision %d is Ready, but without %s\n"+
		"That was %s, and is set aside. Correct it, or bring it back with: %s",
		title, s.RequestedRevision, strings.Join(fields, ", "), how, phrase.Command(s.Tenant, "retry", s.Name))
}
