package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) rolloutApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [ROLLOUT]",
		Short: "Consent to a rollout's change in all of its targets",
		Long: `Show a rollout, with the diff of the first target that waits. Then approve its change
in all that wait, and in those whose turn is still to come. A target whose revision
has anything else needs an approval of its own.

It needs the role approver or admin, and nobody approves their own rollout.`,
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
		if err := out.progress().showFirstWaiting(ctx, r, ro); err != nil {
			return err
		}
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

// showFirstWaiting lets one target stand for all, which get the same change.
func (c *console) showFirstWaiting(ctx context.Context, r *remote, ro v1alpha1.Rollout) error {
	names := ro.In(v1alpha1.TargetWaiting)
	if len(names) == 0 {
		return nil
	}
	s, err := r.Status(ctx, r.tenant, names[0])
	if err != nil || waitingIn(s) == nil {
		return err
	}
	say(c.out, "")
	return c.showWaiting(ctx, r, s)
}
