package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) historyCommand() *cobra.Command {
	var options v1alpha1.HistoryOptions
	cmd := &cobra.Command{
		Use:   "history ENVIRONMENT",
		Short: "List an environment's revisions",
		Long: `List an environment's revisions, newest first: who asked, why, and with what outcome.
TOOK leaves out the time at the gate. A second table has the approvals.
If no environment has the name, list those of the last one that had it.`,
		Example: `  stackbridge history preprod

  # The newest revision that was Ready
  stackbridge history preprod -o json | jq 'first(.items[] | select(.phase == "Ready")).number'`,
		Args: arguments("ENVIRONMENT"),
	}
	out := c.outputFlag(cmd)
	cmd.Flags().BoolVar(&options.Deleted, "deleted", false,
		"show the last deleted environment of this name, even if the name is in use again")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		history, err := r.History(ctx, r.tenant, args[0], options)
		if err != nil {
			return err
		}
		if out.isText() {
			c.sayDeletion(args[0], history)
		}
		revisions := history.Items
		listed := tabulate(revisions, "REVISION PHASE STACK-VERSION CAUSE BY REQUESTED TOOK MESSAGE", revisionRow)
		if slices.ContainsFunc(revisions, func(r v1alpha1.Revision) bool { return r.Commit != "" }) {
			const column = 3
			listed.header = slices.Insert(listed.header, column, "COMMIT")
			for i, r := range revisions {
				listed.rows[i] = slices.Insert(listed.rows[i], column, fmt.Sprintf("%.7s", r.Commit))
			}
		}
		if slices.ContainsFunc(revisions, func(r v1alpha1.Revision) bool { return r.Reason != "" }) {
			listed.header = append(listed.header, "REASON")
			for i, r := range revisions {
				listed.rows[i] = append(listed.rows[i], brief(r.Reason))
			}
		}
		return out.show(history, listed.table()+approvalSection(revisions))
	})
}

func (c *console) sayDeletion(name string, history v1alpha1.History) {
	if !history.DeletedAt.IsZero() {
		say(c.err, "Environment %s was deleted at %s.", name, stamp(history.DeletedAt))
	}
	if by := history.DeletedBy; by.Actor != "" {
		asked := fmt.Sprintf("Its deletion was asked for by %s at %s", by.Actor, stamp(by.At))
		say(c.err, "%s.", phrase.Clause(asked, oneLine(by.Reason)))
	}
}

// took leaves out the time at the gate, and so is empty for a revision that ended there.
func took(r v1alpha1.Revision) string {
	if r.Deadline.IsZero() {
		return ""
	}
	return between(cmp.Or(r.PassedAt, r.RequestedAt), r.FinishedAt)
}

func approvalSection(revisions []v1alpha1.Revision) string {
	var rows [][]string
	for _, r := range revisions {
		for _, a := range r.Approvals {
			rows = append(rows, append([]string{strconv.Itoa(r.Number)}, approvalRow(a)...))
		}
	}
	return section(rows, "REVISION APPROVED-BY AT REASON", slices.Clone)
}

func revisionRow(r v1alpha1.Revision) []string {
	cause := string(r.Cause)
	if r.Restores != 0 {
		cause += fmt.Sprintf(":%d", r.Restores)
	}
	if r.UndoneBy != 0 && r.Phase != v1alpha1.PhaseRolledBack {
		r.Message = phrase.Clause(fmt.Sprint("rolled back by revision ", r.UndoneBy), r.Message)
	}
	return []string{
		strconv.Itoa(r.Number), string(r.Phase), strconv.Itoa(r.StackVersion), cause, r.RequestedBy,
		stamp(r.RequestedAt), orDash(took(r)), brief(r.Message),
	}
}
