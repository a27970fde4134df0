package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func (c *console) secretCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secret",
		Short: "Set, list and delete an environment's secrets",
		Long: `An environment's secrets are kept in SSM Parameter Store if its Cluster has aws, and
otherwise in its namespace. A secret component with external, and no store, reads them.`,
		Example: "  stackbridge secret list preprod",
	}
	return parent(cmd, c.secretSetCommand(), c.secretListCommand(), c.secretDeleteCommand())
}

func (c *console) secretSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set ENVIRONMENT SECRET-NAME",
		Short: "Store a value from standard input or a prompt",
		Long: `Store a value of up to 4 KB from standard input, or from a prompt that does not show it.
A byte order mark is dropped, and so is the line break after a value of one line.
Workloads that use the secret are restarted once it has changed.`,
		Example: `  # Type it
  stackbridge secret set preprod DB_PASSWORD

  # Take a file as it is
  stackbridge secret set preprod signing.key --raw < signing.key`,
		Args: arguments("ENVIRONMENT", "SECRET-NAME"),
	}
	raw := cmd.Flags().Bool("raw", false, "keep every byte of standard input")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if model.CheckSecretName(args[1]) != nil {
			// It may be NAME=value, which must not reach a URL or a log.
			return badInput("give only the secret's name, of up to 128 letters, digits, _, . and -; its value comes from standard input")
		}
		// UTF-16 takes twice the room. The server refuses what is too long.
		value, err := c.readHidden("Type the value, and press Enter.", 2*v1alpha1.MaxSecretBytes+16)
		if err != nil {
			return err
		}
		if !*raw {
			value = cleanInput(value)
		}
		if err := r.SetSecret(ctx, r.tenant, args[0], args[1], value); err != nil {
			return err
		}
		say(c.out, "Secret %s of %s set", args[1], qualified(r.tenant, args[0]))
		return nil
	})
}

func (c *console) secretListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list ENVIRONMENT",
		Short:   "List the secrets that are set or needed, without their values",
		Example: "  stackbridge secret list preprod",
		Args:    arguments("ENVIRONMENT"),
	}
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		stored, err := r.Secrets(ctx, r.tenant, args[0])
		if err != nil {
			return err
		}
		return out.list(tabulate(stored, "NAME READERS UPDATED LOCATION", secretRow))
	})
}

func secretRow(s v1alpha1.StoredSecret) []string {
	return []string{s.Name, orDash(strings.Join(s.ReadBy, ",")), orDash(stamp(s.UpdatedAt)), cmp.Or(s.Location, "not set")}
}

func (c *console) secretDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete ENVIRONMENT SECRET-NAME",
		Short:   "Delete a secret that no component reads",
		Example: "  stackbridge secret delete preprod OLD_PASSWORD",
		Args:    arguments("ENVIRONMENT", "SECRET-NAME"),
	}
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if err := r.DeleteSecret(ctx, r.tenant, args[0], args[1]); err != nil {
			return err
		}
		say(c.out, "Secret %s of %s deleted", args[1], qualified(r.tenant, args[0]))
		return nil
	})
}
