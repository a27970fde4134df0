package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/client"
)

func (c *console) retryCommand() *cobra.Command {
	var options client.RetryOptions
	cmd := &cobra.Command{
		Use:   "retry ENVIRONMENT",
		Short: "Release an environment's documents again",
		Long: `Release an environment's stored documents again, as a new revision with a new
deadline. Use it when the cause of a failure lay outside the documents, or to put
back what was deleted or changed by hand. It also brings back what a rollback or
a rejection has set aside, unless you pass --keep-aside.`,
		Example: `  # The missing chart has been pushed
  stackbridge retry preprod --wait`,
		Args: arguments("ENVIRONMENT"),
	}
	w := waitFlag(cmd)
	allowReplaceFlag(cmd, &options.AllowReplace)
	cmd.Flags().BoolVar(&options.KeepAside, "keep-aside", false, "repair what runs, without what was rolled back")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		ref, err := r.Retry(ctx, r.tenant, args[0], options)
		if err != nil {
			return err
		}
		return c.follow(ctx, r, w, ref)
	})
}
