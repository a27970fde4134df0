package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) extendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extend ENVIRONMENT [DURATION]",
		Short: "Put off an environment's expiry",
		Long: `Give an environment that has a ttl at least DURATION from now, up to 365d, or
without one, its ttl. An environment that has more time left keeps that.`,
		Example: `  stackbridge extend pr-42

  # Keep it over the weekend
  stackbridge extend pr-42 4d`,
		Args: arguments("ENVIRONMENT", "[DURATION]"),
	}
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		result, err := r.Extend(ctx, r.tenant, args[0], v1alpha1.ExtendRequest{Duration: v1alpha1.Duration(optional(args, 1))})
		if err != nil {
			return err
		}
		text := "expires at " + stamp(result.ExpiresAt)
		if !result.Extended {
			text = "still expires at " + stamp(result.ExpiresAt) + ", which is later"
		}
		return out.show(result, qualified(r.tenant, args[0])+": "+text)
	})
}
