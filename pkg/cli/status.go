package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (c *console) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status ENVIRONMENT",
		Short: "Show where an environment and its components stand",
		Long: `Show the phase of an environment's newest revision, the health of what runs now,
its URLs, each component with Flux's own message, and the volume claims that are
unused. With -o json, each component has its objects, claims, images and hosts.
It exits with 0 whatever the phase; wait exits with the verdict.`,
		Example: `  stackbridge status preprod

  # The components that are not Ready
  stackbridge status preprod -o json | jq '.components[] | select(.phase != "Ready")'`,
		Args: arguments("ENVIRONMENT"),
	}
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		status, err := r.Status(ctx, r.tenant, args[0])
		if err != nil {
			return err
		}
		return out.show(status, describeStatus(status))
	})
}
