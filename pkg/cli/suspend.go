package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func (c *console) suspendCommand() *cobra.Command {
	var request v1alpha1.SuspendRequest
	cmd := &cobra.Command{
		Use:   "suspend [ENVIRONMENT...]",
		Short: "Keep environments as they are",
		Long: `Keep environments from getting revisions and repairs until they are resumed.
Changes are still stored, and wait. A revision that is under way goes on to its
verdict, and rollback still works. Holds stack: one with another author or reason
is added to those that are there. With --until, the hold ends by itself.`,
		Example: `  stackbridge suspend prod --reason "incident 4711"
  stackbridge suspend -l stage=prod --reason "holiday freeze" --until 2028-01-03
  stackbridge suspend prod --reason "load test" --until 2h`,
		Args: arguments("[ENVIRONMENT...]"),
	}
	selectorFlag(cmd, &request.Selector)
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for whoever runs into it")
	until := timeFlag(cmd, "until", "end the hold at this time, or after so long, such as 2h or 3d; a date means its start",
		model.ParseFuture)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		request.Environments = args
		request.Until = *until
		outcome := "suspended"
		if !until.IsZero() {
			outcome += " until " + stamp(*until)
		}
		names, err := r.Suspend(ctx, r.tenant, request)
		for _, name := range names {
			say(c.out, "%s: %s", qualified(r.tenant, name), outcome)
		}
		return err
	})
}
