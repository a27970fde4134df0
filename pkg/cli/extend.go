package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) extendCommand() *cobra.Command {
	var format string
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
	outputFlag(cmd, &format)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		var request v1alpha1.ExtendRequest
		if len(args) == 2 {
			request.Duration = v1alpha1.Duration(args[1])
		}
		result, err := r.Extend(ctx, r.tenant, args[0], request)
		switch {
		case err != nil:
			return err
		case format != formatText:
			return write(c.out, format, result)
		case result.Extended:
			say(c.out, "%s: expires at %s", qualified(r.tenant, args[0]), stamp(result.ExpiresAt))
		default:
			say(c.out, "%s: still expires at %s, which is later", qualified(r.tenant, args[0]), stamp(result.ExpiresAt))
		}
		return nil
	})
}
