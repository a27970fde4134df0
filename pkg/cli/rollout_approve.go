package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func (c *console) rolloutApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [ROLLOUT]",
		Short: "Consent to a rollout's change in all of its targets",
		Long: `Show a rollout, and approve its change in the targets that wait and in those whose
turn is still to come. A target whose revision has anything else needs an approval
of its own. It needs the role approver or admin, and nobody approves their own rollout.`,
		Example: `  stackbridge rollout approve 12 --reason "change 4711"`,
		Args:    arguments("[ROLLOUT]"),
	}
	cmd.Flags().String("reason", "", "why, for the history")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask, which it does only on a terminal")
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		ro, err := r.Rollout(ctx, r.tenant, optional(args, 0))
		if err != nil {
			return err
		}
		progress := out.progress().out
		say(progress, "%s\n\n%s; started by %s", describeRollout(ro), rolloutHeadline(ro), ro.StartedBy)
		if c.canAsk() && !*yes && !c.agrees(fmt.Sprintf("Approve rollout %d?", ro.Number)) {
			return errors.New("nothing was approved")
		}
		// By its number, because the current one may be another by now.
		approval, err := r.ApproveRollout(ctx, r.tenant, ro.Ref())
		if err != nil {
			return err
		}
		say(progress, "rollout %d approved", ro.Number)
		for _, ref := range approval.Approved {
			sayReviewed(progress, ref, "approved")
		}
		for _, why := range approval.Left {
			say(c.err, "Not approved: %s", why)
		}
		return out.writeUnlessText(approval)
	})
}
