package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) unsetCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "unset ENVIRONMENT [FIELD...]",
		Short: "Drop values from set, promote or rollout",
		Long: `Drop values that are kept beside an environment's document, so that the document's
own hold again, and release the result. A field is a parameter's name, or the
start of an override as status lists it.

Where set has covered a promoted value, the field returns to that, and a second
unset to the document's. --all drops both at once.`,
		Example: `  stackbridge unset preprod apiTag --wait

  # Follow the newest version of the stack and its branches again, after a promote
  stackbridge unset preprod stackVersion components`,
		Args: arguments("ENVIRONMENT", "[FIELD...]"),
	}
	cmd.Flags().BoolVar(&all, "all", false, "drop every override")
	ch := changeFlags(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		return c.sendChange(ctx, r, ch, func(options v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error) {
			return r.Unset(ctx, r.tenant, args[0], v1alpha1.UnsetRequest{Fields: args[1:], All: all, ChangeOptions: options})
		})
	})
}
