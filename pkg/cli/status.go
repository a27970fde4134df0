package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) statusCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "status ENVIRONMENT",
		Short: "Show where an environment and its components stand",
		Long: `Show the phase of an environment's newest revision, the health of what runs now,
its URLs, each component with Flux's own message, and the volume claims that are
unused. With -o json, each component has its objects, claims, images and hosts.
It exits with 0 whatever the phase; wait exits with the verdict.`,
		Example: `  stackbridge status preprod

  # The components that are not Ready
  stackbridge status preprod -o json | jq '.components[] | select(.phase != "Ready")'`,
		Args: arguments("ENVIRONMENT"),
	}
	outputFlag(cmd, &format)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		status, err := r.Status(ctx, r.tenant, args[0])
		if err != nil {
			return err
		}
		if format != formatText {
			return write(c.out, format, status)
		}
		say(c.out, "%s", describe(status))
		return nil
	})
}

func describe(s v1alpha1.EnvironmentStatus) string {
	var facts [][]string
	for _, fact := range [][]string{
		{"Environment:", qualified(s.Tenant, s.Name)},
		{"Stack:", fmt.Sprintf("%s, version %d", s.Stack, s.StackVersion)},
		{"Cluster:", s.Cluster + ", namespace " + s.Namespace},
		{"Revision:", describeRevision(s)},
		{"Phase:", standing(s, 0)},
		{"Message:", s.Message},
		{"Rollback:", describeRollback(s.Rollback)},
		{"Suspended:", describeHolds(s)},
		{"Expires:", describeExpiry(s)},
		{"Reload:", s.Reload},
		{"Health:", string(s.Health)},
		{"Commit:", s.Commit},
		{"Warning:", s.Warning},
	} {
		if fact[1] != "" {
			facts = append(facts, fact)
		}
	}
	for _, warning := range slices.Concat(s.HostWarnings, s.ObjectWarnings) {
		facts = append(facts, []string{"Warning:", warning})
	}
	for _, lack := range s.Lacks {
		facts = append(facts, []string{"Untested:", lack.String()})
	}
	for _, url := range s.URLs {
		facts = append(facts, []string{"URL:", url})
	}
	return table(facts...) +
		section(withApplications(s.Components), "COMPONENT PHASE HEALTH MESSAGE", componentRow) +
		handoverSection(s.Handovers) +
		section(s.Pins, "REFERENCE PIN AVAILABLE MESSAGE", pinRow) +
		holdSection(s.Holds) +
		section(s.SetAside, "SET-ASIDE REVISION", setAsideRow) +
		section(s.Overrides, "OVERRIDE VALUE FROM BY SINCE", overrideRow) +
		unusedClaimSection(s.UnusedClaims) +
		leftoverSection(s.Leftovers, s.Phase == v1alpha1.PhaseDeleting)
}

// withApplications follows each component with its applications, as COMPONENT/APPLICATION.
func withApplications(components []v1alpha1.ComponentStatus) (rows []v1alpha1.ComponentStatus) {
	for _, c := range components {
		// A message that an application has is shown once, in its row.
		if slices.ContainsFunc(c.Applications, func(a v1alpha1.ApplicationStatus) bool {
			return a.Message != "" && strings.HasSuffix(c.Message, a.Message)
		}) {
			c.Message = ""
		}
		rows = append(rows, c)
		for _, a := range c.Applications {
			rows = append(rows, v1alpha1.ComponentStatus{Name: c.Name + "/" + a.Name, Phase: a.Phase, Message: a.Message, Health: a.Health})
		}
	}
	return rows
}

func componentRow(c v1alpha1.ComponentStatus) []string {
	return []string{c.Name, string(c.Phase), string(c.Health), c.Message}
}

func pinRow(p v1alpha1.PinStatus) []string {
	return []string{p.String(), orDash(briefPin(p.FloatingRef, p.Resolved)), orDash(briefPin(p.FloatingRef, p.Available)), p.Message}
}

// briefPin shortens the digest of a config server's answer, which nothing else can look up.
func briefPin(ref v1alpha1.FloatingRef, resolved string) string {
	if ref.IsConfig() {
		return fmt.Sprintf("%.12s", strings.TrimPrefix(resolved, "sha256:"))
	}
	return resolved
}

func overrideRow(o v1alpha1.Override) []string {
	return []string{o.Field(), brief(string(o.Value)), string(o.Cause), o.By, stamp(o.At)}
}

func describeSuspension(s *v1alpha1.Suspension) string {
	if s == nil {
		return ""
	}
	return phrase.Clause(fmt.Sprintf("by %s since %s", s.By, stamp(s.At)), s.Reason)
}

func describeRevision(s v1alpha1.EnvironmentStatus) string {
	text := fmt.Sprintf("%d, requested %s", s.RequestedRevision, stamp(s.RequestedAt))
	if s.ActiveRevision != 0 && s.ActiveRevision != s.RequestedRevision {
		text += fmt.Sprintf("; the cluster is held to %d", s.ActiveRevision)
	}
	return text
}

// standing gives the phase with the time left or taken, when the status is age old.
func standing(s v1alpha1.EnvironmentStatus, age time.Duration) string {
	left, took := s.Deadline.Sub(s.ObservedAt)-age, between(s.RequestedAt, s.ReadyAt)
	switch {
	case running(s) && left < 0:
		return fmt.Sprintf("%s, past its deadline", s.Phase)
	case running(s):
		return fmt.Sprintf("%s, %s left", s.Phase, span(left))
	case took == "":
		return string(s.Phase)
	case s.Phase == v1alpha1.PhaseReady:
		return "Ready after " + took
	}
	return fmt.Sprintf("%s, but became ready after %s", s.Phase, took)
}

func running(s v1alpha1.EnvironmentStatus) bool {
	return s.Phase == v1alpha1.PhaseProgressing || s.Phase == v1alpha1.PhaseDeleting
}
