package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) resumeCommand() *cobra.Command {
	var request v1alpha1.ResumeRequest
	cmd := &cobra.Command{
		Use:   "resume [ENVIRONMENT...]",
		Short: "End a hold, and release what has waited",
		Long: `Show what will go out, end one hold of each environment, and release the stored
documents if that was the last. It ends your own hold, or else the newest.

By name, it brings back what a rollback has set aside, so correct that first.
Ending a freeze brings nothing back, and a selector ends only freezes.`,
		Example: `  stackbridge resume prod --dry-run
  stackbridge resume prod --keep-aside --wait
  stackbridge resume -l stage=prod --wait`,
		Args: arguments("[ENVIRONMENT...]"),
	}
	selectorFlag(cmd, &request.Selector)
	cmd.Flags().IntVar(&request.Hold, "hold", 0, "the number of the hold to end, as status shows it")
	cmd.Flags().BoolVar(&request.KeepAside, "keep-aside", false, "go on without what was rolled back")
	ch := confirmedChangeFlags(cmd)
	ch.asked = askedForNothing
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		return c.sendChange(ctx, r, ch, func(options v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error) {
			request.Environments = args
			request.ChangeOptions = options
			return r.Resume(ctx, r.tenant, request)
		})
	})
}
