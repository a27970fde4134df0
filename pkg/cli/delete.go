package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func (c *console) deleteCommand() *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:   "delete KIND NAME",
		Short: "Delete an environment, a stack or a cluster",
		Long: `Delete an environment, a stack or a cluster. An environment's components are
uninstalled, dependants first, and then its namespace goes if stackbridge created
it. A protected environment is refused, and so is a stack or cluster in use.`,
		Example: `  # Remove a preview, and wait until it is gone
  stackbridge delete environment pr-42 --wait

  # Remove a stack that no environment uses
  stackbridge delete stack shop`,
		Args: arguments("KIND", "NAME"),
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until an environment is gone")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		kind, err := parseKind(args[0])
		if err != nil {
			return err
		}
		ref := client.Ref{Kind: kind, Tenant: r.tenant, Name: args[1]}
		if err := r.Delete(ctx, ref, client.DeleteOptions{}); err != nil {
			return err
		}
		switch kind {
		case v1alpha1.KindEnvironment:
			return c.followDeletion(ctx, r, wait, ref.Name)
		case v1alpha1.KindCluster:
			ref.Tenant = ""
		}
		say(c.out, "%s %s deleted", kind, qualified(ref.Tenant, ref.Name))
		return nil
	})
}

func (c *console) followDeletion(ctx context.Context, r *remote, wait bool, name string) error {
	title := qualified(r.tenant, name)
	say(c.out, "Environment %s is being deleted", title)
	if !wait {
		return nil
	}
	view := c.display(c.out)
	status, err := r.WaitDeleted(ctx, r.tenant, name, func(p client.Progress) { view.update(title, p) })
	if err == nil {
		view.forget(title)
	}
	view.close()

	switch {
	case errors.Is(err, client.ErrOverdue):
		return exitError{errors.New(report(title+" is not gone at its deadline; the deletion goes on", status)), exitTimedOut}
	case err != nil:
		return fmt.Errorf("%s: %w", title, err)
	}
	say(c.out, "Environment %s deleted", title)
	return nil
}
