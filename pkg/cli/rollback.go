package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) rollbackCommand() *cobra.Command {
	var request v1alpha1.RollbackRequest
	cmd := &cobra.Command{
		Use:   "rollback ENVIRONMENT",
		Short: "Return an environment to an earlier revision, and suspend it",
		Long: `Return the whole environment to the values, versions and commits of a revision that
was ready. Data, and what migrations did to it, are not undone.

The stored documents stay as they are, and what is undone is set aside. The
environment is suspended: correct the change and resume it, or go on without the
change with resume --keep-aside.`,
		Example: `  stackbridge rollback prod --wait
  stackbridge rollback prod --to 12 --reason "checkout errors" --dry-run`,
		Args: arguments("ENVIRONMENT"),
	}
	cmd.Flags().IntVar(&request.To, "to", 0, "the revision (default: the last ready one that differs)")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for whoever runs into the suspension")
	ch := confirmedChangeFlags(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if cmd.Flags().Changed("to") && request.To < 1 {
			return badInput("--to takes a number from 1")
		}
		return c.sendChange(ctx, r, ch, func(options v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error) {
			request.ChangeOptions = options
			result, err := r.Rollback(ctx, r.tenant, args[0], request)
			if err == nil && !options.DryRun {
				say(c.err, "%s is suspended until: %s", qualified(r.tenant, args[0]), phrase.Command(r.tenant, "resume", args[0]))
			}
			return result, err
		})
	})
}
