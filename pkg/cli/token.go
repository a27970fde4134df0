package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke API tokens",
		Long: `An API token has one role in one tenant, or in all, until it expires or is revoked.
A tenant's admin manages its tokens.`,
		Example: "  stackbridge token list -n payments",
	}
	return parent(cmd, c.tokenCreateCommand(), c.tokenListCommand(), c.tokenRevokeCommand())
}

func (c *console) tokenCreateCommand() *cobra.Command {
	var request v1alpha1.TokenRequest
	cmd := &cobra.Command{
		Use:   "create TOKEN-NAME",
		Short: "Create an API token, and print its secret",
		Long: `Create an API token, and print its secret, which cannot be read again. A token that
is created with another token expires no later than that, and is revoked with it.

With --selector or --clones-of, its role holds only for those environments.

With --environment or --parameter, all that it can do is to set and unset those
parameters in those environments, and to watch what comes of it.`,
		Example: `  # For a pipeline
  stackbridge token create shop-ci -n payments --role deployer --expires-in 90d

  # For a team that deploys to dev alone
  stackbridge token create dev-ci --role deployer --selector stage=dev

  # For a pipeline that makes previews
  stackbridge token create previews --role deployer --clones-of develop

  # For a pipeline that bumps one tag
  stackbridge token create api-ci --environment preprod --parameter apiTag

  # For a dashboard that reads everything
  stackbridge token create dashboard --all-tenants`,
		Args: arguments("TOKEN-NAME"),
	}
	out := c.outputFlag(cmd)
	choiceFlag(cmd, (*string)(&request.Role), "role", "", "what the token may do",
		string(v1alpha1.RoleViewer), string(v1alpha1.RoleDeployer), string(v1alpha1.RoleApprover), string(v1alpha1.RoleAdmin))
	cmd.Flags().Var(parsed(&request.LifetimeSeconds, "duration", "", parseLifetime), "expires-in",
		"its lifetime, such as 12h or 90d, up to 365d (default: 30d)")
	cmd.Flags().StringVarP(&request.Selector, "selector", "l", "", "limit its role to the environments with these labels")
	cmd.Flags().StringVar(&request.ClonesOf, "clones-of", "", "limit its role to the clones of this environment")
	limit := &request.Limit
	cmd.Flags().StringSliceVar(&limit.Environments, "environment", nil, "limit it to setting parameters in these environments")
	cmd.Flags().StringSliceVar(&limit.Parameters, "parameter", nil, "limit it to setting these parameters")
	return c.acrossTenants(cmd, "give it the role in all tenants", func(ctx context.Context, r *remote, args []string) error {
		if err := refuseSecret(args[0]); err != nil {
			return err
		}
		// An unset shell variable must not lift a limit.
		if cmd.Flags().Changed("environment") && len(limit.Environments) == 0 ||
			cmd.Flags().Changed("parameter") && len(limit.Parameters) == 0 {
			return badInput("--environment and --parameter take names")
		}
		if cmd.Flags().Changed("selector") && request.Selector == "" || cmd.Flags().Changed("clones-of") && request.ClonesOf == "" {
			return badInput("--selector takes labels, such as stage=dev, and --clones-of the name of an environment")
		}
		if !limit.IsZero() && !cmd.Flags().Changed("role") {
			request.Role = v1alpha1.RoleDeployer
		}
		request.Name = args[0]
		token, err := r.CreateToken(ctx, r.tenant, request)
		if err != nil {
			return err
		}
		if !out.isText() {
			return out.write(token)
		}
		rights := describeGrants([]v1alpha1.Grant{{Tenant: token.Tenant, Role: token.Role, Reach: token.Reach}})
		if !token.Limit.IsZero() {
			rights += ", " + describeLimit(token.Limit)
		}
		say(c.err, "Token %s is %s until %s. Its secret is shown only now:", token.Name, rights, stamp(token.ExpiresAt))
		say(c.out, "%s", token.Secret)
		return nil
	})
}

func (c *console) tokenListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List API tokens",
		Example: "  stackbridge token list --all-tenants",
		Args:    arguments(),
	}
	out := c.outputFlag(cmd)
	return c.acrossTenants(cmd, "list every token", func(ctx context.Context, r *remote, _ []string) error {
		tokens, err := r.Tokens(ctx, r.tenant)
		if err != nil {
			return err
		}
		return out.list(tabulate(tokens, "NAME TENANT ROLE STATE EXPIRES CREATED BY", tokenRow))
	})
}

func tokenRow(t v1alpha1.Token) []string {
	state := "valid"
	_, role, _ := strings.Cut(v1alpha1.Grant{Role: t.Role, Reach: t.Reach}.String(), ":")
	if !t.Limit.IsZero() {
		role = "limited"
	}
	if t.Expired {
		state = "expired"
	}
	return []string{t.Name, t.Tenant, role, state, stamp(t.ExpiresAt), stamp(t.CreatedAt), t.CreatedBy}
}

func (c *console) tokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "revoke TOKEN-NAME",
		Short:   "Revoke an API token, and those that were created with it",
		Example: "  stackbridge token revoke shop-ci -n payments",
		Args:    arguments("TOKEN-NAME"),
	}
	return c.acrossTenants(cmd, "it is a token for all tenants", func(ctx context.Context, r *remote, args []string) error {
		if err := refuseSecret(args[0]); err != nil {
			return err
		}
		revoked, err := r.RevokeToken(ctx, r.tenant, args[0])
		for _, token := range revoked {
			say(c.out, "Token %s revoked", qualified(token.Tenant, token.Name))
		}
		return err
	})
}

// refuseSecret keeps a secret that was given as a name out of the logs of proxies and of the server.
func refuseSecret(name string) error {
	if strings.HasPrefix(name, v1alpha1.TokenPrefix) {
		return badInput("give a token's name, not its secret; with the secret in STACKBRIDGE_TOKEN, stackbridge whoami shows the name")
	}
	return nil
}

// parseLifetime reads days or a duration, and gives seconds.
func parseLifetime(text string) (int64, error) {
	d, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d < time.Second {
		return 0, errors.New("must be a positive number with s, m, h or d, such as 12h or 90d")
	}
	return int64(d / time.Second), nil
}
