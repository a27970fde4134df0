package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [CLUSTER]",
		Short: "Check the database, the clusters, their Flux and their branches",
		Long: `Have the server check all that it needs: its database, and for each cluster the
connection, its permissions, Flux's version, CRDs and controllers, and with Git
delivery that it may push and that Flux reads that branch and path. Nothing is
changed. Each failure and warning comes with its remedy.

It exits with 1 if any check fails, and with 0 if there are only warnings.`,
		Example: `  stackbridge check

  # The patch that gives one cluster's Flux more workers
  stackbridge check preprod -o json | jq -r '.findings[] | select(.check == "tuning").patch // empty'`,
		Args: arguments("[CLUSTER]"),
	}
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		report, err := r.Check(ctx, optional(args, 0))
		if err != nil {
			return err
		}
		if err := out.show(report, describeFindings(report.Findings)); err != nil {
			return err
		}
		return checkVerdict(report.Findings)
	})
}

func checkVerdict(findings []v1alpha1.Finding) error {
	failed := 0
	for _, f := range findings {
		if f.Result == v1alpha1.CheckFailed {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, phrase.Count(len(findings), "check"))
	}
	return nil
}

// describeFindings puts the remedies below the table, where a patch needs no indent and so can be pasted.
func describeFindings(findings []v1alpha1.Finding) string {
	rows := [][]string{{"CLUSTER", "CHECK", "RESULT", "MESSAGE"}}
	var remedies []string
	for _, f := range findings {
		rows = append(rows, []string{orDash(f.Cluster), f.Check, string(f.Result), f.Message})
		if f.Remedy != "" {
			remedies = append(remedies, oneLine(phrase.Clause(f.Cluster, f.Check, f.Remedy)))
		}
		if f.Patch != "" {
			remedies = append(remedies, "\n"+f.Patch)
		}
	}
	if len(remedies) == 0 {
		return table(rows...)
	}
	return table(rows...) + "\n\nWhat to do:\n" + strings.TrimSpace(strings.Join(remedies, "\n"))
}
