package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) hotfixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hotfix ENVIRONMENT (PARAMETER=VALUE... | --revision N) --reason TEXT",
		Short: "Let one change pass the windows and suspensions",
		Long: `Release one change on top of what runs, although the windows are closed or the
environment is suspended. Nothing else that waits goes with it. It needs the role
admin and a reason, and the change still needs its approvals.

The change is the values given, as for set, or what a revision that waits
has added to the one before it.`,
		Example: `  stackbridge hotfix prod apiTag=1.10.1 --reason "incident 4711" --wait

  # The fix was applied as revision 12, and waits for the window
  stackbridge hotfix prod --revision 12 --reason "incident 4711" --dry-run`,
		Args: arguments("ENVIRONMENT", "[PARAMETER=VALUE...]"),
	}
	number := revisionFlag(cmd, "the revision whose change is meant")
	reason := cmd.Flags().String("reason", "", "why it cannot wait, for the history; required")
	ch := changeFlags(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		parameters, err := assignments(args[1:], func(i int) string { return fmt.Sprintf("argument %d", i+2) })
		switch {
		case err != nil:
			return err
		case strings.TrimSpace(*reason) == "":
			return badInput("a hotfix needs --reason, to say why it cannot wait")
		case (len(parameters) == 0) == (*number == 0):
			return badInput("give either values or --revision; %s lists the revisions that wait",
				phrase.Command(r.tenant, "history", args[0]))
		}
		ch.asked = askedForParameters(parameters)
		return c.sendChange(ctx, r, ch, func(options v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error) {
			request := v1alpha1.HotfixRequest{Parameters: parameters, Revision: *number, Reason: *reason, ChangeOptions: options}
			return r.Hotfix(ctx, r.tenant, args[0], request)
		})
	})
}
