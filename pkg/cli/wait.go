package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func (c *console) waitCommand() *cobra.Command {
	var revision int
	w := waiting{asked: askedInNewest}
	cmd := &cobra.Command{
		Use:   "wait ENVIRONMENT",
		Short: "Wait for the verdict on an environment's newest revision",
		Long: `Wait until a revision is Ready (exit 0), has failed (1) or has timed out (3).
One that was Ready, but is Degraded now or lacks a promoted image, exits with 1.
The deadline is the revision's own, and waiting outlasts a restart of the server.
A newer revision is followed if it still has this one's change; otherwise the
wait fails. After a failure it also sees an automatic rollback through.

At the gate, it says what the revision waits for. There is no deadline there, so
it waits until the revision may go, is rejected (1), or --timeout is up (4).

With -o json or -o yaml, the last status goes to standard output, and progress to
standard error.`,
		Example: `  # Apply now, and judge in a later step of the pipeline
  stackbridge apply -f .
  stackbridge wait preprod

  # Give the approvers an hour
  stackbridge wait prod --timeout 1h

  # Keep the last status, whatever the verdict
  stackbridge wait preprod --revision 7 -o json > status.json`,
		Args: arguments("ENVIRONMENT"),
	}
	out := c.outputFlag(cmd)
	cmd.Flags().IntVar(&revision, "revision", 0, "the revision to wait for (default: the newest)")
	limitFlag(cmd, &w.limit)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if cmd.Flags().Changed("revision") && revision < 1 {
			return badInput("--revision takes a number from 1")
		}
		ref := v1alpha1.RevisionRef{Tenant: r.tenant, Environment: args[0], Revision: revision}
		if revision != 0 {
			w.asked = askedForNothing
		}
		statuses, err := out.progress().await(ctx, r, w, ref)
		seen := statuses[0].Phase != ""
		if refusal, ok := errors.AsType[*client.Error](err); ok && !seen {
			// There was nothing to wait for, as with a mistyped name.
			return refusal
		}
		if seen {
			return errors.Join(err, out.writeUnlessText(statuses[0]))
		}
		return err
	})
}
