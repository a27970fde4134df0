package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) rejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject ENVIRONMENT",
		Short: "Turn down the revision that waits",
		Long: `End the revision that waits at an environment's gate as Rejected. Its changes are
set aside, so later revisions leave them out, and whoever waits for it exits with 1.
It needs the role approver or admin.`,
		Example: `  stackbridge reject prod --revision 12 --reason "the migration locks the orders table"`,
		Args:    arguments("ENVIRONMENT"),
	}
	number := revisionFlag(cmd, "refuse unless this is the revision that waits")
	cmd.Flags().String("reason", "", "why, for its authors and the history")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		ref, err := r.Reject(ctx, r.tenant, args[0], v1alpha1.ReviewRequest{Revision: *number})
		if err == nil {
			sayReviewed(c.out, ref, "rejected")
		}
		return err
	})
}

func sayReviewed(w io.Writer, ref v1alpha1.RevisionRef, outcome string) {
	say(w, "%s: revision %d %s", qualified(ref.Tenant, ref.Environment), ref.Revision, outcome)
	sayRemarks(w, ref)
}
