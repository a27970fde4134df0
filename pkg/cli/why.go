package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) whyCommand() *cobra.Command {
	var options client.WhyOptions
	cmd := &cobra.Command{
		Use:   "why ENVIRONMENT",
		Short: "Find the root cause of a failure, a hold-up or bad health",
		Long: `Follow what is wrong from component to Flux object, workload, Pod and event, and
name the next step. Evidence that fits no known cause is shown as it is.

It looks at the cluster now. After a rollback, or if the cluster cannot be seen,
it shows what was stored with the verdict. It exits with 0 whatever it finds.`,
		Example: `  stackbridge why preprod

  # What an earlier revision failed of
  stackbridge why preprod --revision 7 -o json | jq -r '.findings[].reason'`,
		Args: arguments("ENVIRONMENT"),
	}
	out := c.outputFlag(cmd)
	cmd.Flags().IntVar(&options.Revision, "revision", 0, "show what was stored with this revision's verdict")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if cmd.Flags().Changed("revision") && options.Revision < 1 {
			return badInput("--revision takes a number from 1")
		}
		e, err := r.Why(ctx, r.tenant, args[0], options)
		if err != nil {
			return err
		}
		return out.show(e, explain(e, options))
	})
}

// explain speaks of what runs now only if no revision was asked for.
func explain(e v1alpha1.Explanation, options client.WhyOptions) string {
	now := options.Revision == 0
	head := fmt.Sprintf("%s: revision %d is %s", qualified(e.Tenant, e.Name), e.Revision, e.Phase)
	if now && e.ActiveRevision != 0 && e.ActiveRevision != e.Revision {
		head += fmt.Sprintf("; the cluster is held to %d", e.ActiveRevision)
	}
	if now && e.Health != v1alpha1.HealthUnknown {
		head += "; what runs is " + string(e.Health)
	}
	if e.Phase == v1alpha1.PhaseRolledBack {
		head += "\n" + e.Message
		e.Message = ""
	}
	if e.Warning != "" {
		head += "\nwarning: " + hang(e.Warning, "  ")
	}
	switch {
	case e.Message != "" && e.Message != e.Warning && !slices.ContainsFunc(e.Findings, explains(e)):
		head += "\n" + e.Message
	case len(e.Findings) > 0:
	case !now:
		head += "\nNo finding was stored with it."
	case e.Warning != "" || e.Health == v1alpha1.HealthDegraded:
	case e.Phase == v1alpha1.PhaseReady:
		head += "\nNothing is wrong."
	default:
		head += "\nNothing is wrong so far."
	}

	parts := []string{head}
	for _, d := range e.Findings {
		text := describeFinding(d)
		if d.Stored {
			text += fmt.Sprintf("\n  seen: %s, at the verdict on revision %d", stamp(d.ObservedAt), d.Revision)
		} else if d.Revision != e.Revision && d.Revision != 0 {
			text += fmt.Sprintf("\n  seen: now, in revision %d", d.Revision)
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n\n")
}

// explains matches the findings that say more than e's message. A revision that could not be rendered has none.
func explains(e v1alpha1.Explanation) func(v1alpha1.Diagnosis) bool {
	return func(d v1alpha1.Diagnosis) bool { return d.Revision == e.Revision || e.Phase == v1alpha1.PhaseDeleting }
}

func describeFinding(d v1alpha1.Diagnosis) string {
	lines := []string{phrase.Clause(strings.Join(d.Components, ", "), fmt.Sprintf("%s (%s)", d.Summary, d.Reason))}
	for _, e := range d.Evidence {
		lines = append(lines, phrase.Clause(e.Object, hang(e.Message, "    ")))
	}
	if len(d.Log) > 0 && d.Container != nil {
		lines = append(lines, fmt.Sprintf("last lines of %s/%s:", d.Container.Pod, d.Container.Name))
		for _, line := range d.Log {
			lines = append(lines, "  | "+line)
		}
	}
	for _, unread := range d.Unread {
		lines = append(lines, "not read: "+unread)
	}
	if d.Next != "" {
		lines = append(lines, "next: "+d.Next)
	}
	return strings.Join(lines, "\n  ")
}

// causes is what findings add to a [report], which has the start of each one's evidence already.
func causes(findings []v1alpha1.Diagnosis) string {
	var text strings.Builder
	for _, d := range findings {
		d.Evidence = d.Evidence[min(len(d.Evidence), 1):]
		if d.Reason.Known() || len(d.Evidence) > 0 {
			text.WriteString("\n" + phrase.Clause("Cause", describeFinding(d)))
		}
	}
	return text.String()
}
