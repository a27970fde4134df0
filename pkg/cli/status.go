package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) statusCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "status ENVIRONMENT",
		Short: "Show where an environment and its components stand",
		Long: `Show the phase of an environment's newest revision, the health of what runs now,
and each component with Flux's own message. It exits with 0 whatever the phase;
wait exits with the verdict.`,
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
		{"Health:", string(s.Health)},
		{"Commit:", s.Commit},
		{"Retained:", strings.Join(s.Retained, ", ")},
		{"Warning:", s.Warning},
	} {
		if fact[1] != "" {
			facts = append(facts, fact)
		}
	}
	if len(s.Components) == 0 {
		return table(facts...)
	}
	rows := [][]string{{"COMPONENT", "PHASE", "HEALTH", "MESSAGE"}}
	for _, component := range s.Components {
		rows = append(rows, []string{component.Name, string(component.Phase), string(component.Health), component.Message})
	}
	return table(facts...) + "\n\n" + table(rows...)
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
