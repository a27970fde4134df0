package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func (c *console) skipHooksCommand() *cobra.Command {
	var request v1alpha1.SkipHooksRequest
	cmd := &cobra.Command{
		Use:   "skip-hooks ENVIRONMENT COMPONENT",
		Short: "Finish a component's removal without its chart's hooks",
		Long: `Have Helm uninstall a component without its chart's pre-delete and post-delete
hooks. Use it when such a hook fails, and so holds up the component's removal or
the environment's deletion. Whatever the hooks were to clean up or save is left
undone. It is refused unless the component is being removed.`,
		Example: `  stackbridge skip-hooks pr-42 search --reason "its operator is gone"`,
		Args:    arguments("ENVIRONMENT", "COMPONENT"),
	}
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for the event log")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if err := r.SkipHooks(ctx, client.ComponentRef{Tenant: r.tenant, Environment: args[0], Component: args[1]}, request); err != nil {
			return err
		}
		say(c.out, "%s: %s is being uninstalled without its hooks", qualified(r.tenant, args[0]), args[1])
		return nil
	})
}
