package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) whoamiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "whoami",
		Short: "Show who the server takes you for, and your roles",
		Example: `  stackbridge whoami

  # Whose token is this?
  STACKBRIDGE_TOKEN=$found stackbridge whoami`,
		Args: arguments(),
	}
	out := c.outputFlag(cmd)
	return c.withServer(cmd, &remote{}, func(ctx context.Context, r *remote, _ []string) error {
		identity, err := r.WhoAmI(ctx)
		if err != nil {
			return err
		}
		roles := cmp.Or(describeLimit(identity.Limit), describeGrants(identity.Grants))
		facts := [][]string{{"Server:", r.Server()}, {"Name:", identity.Name}, {"Roles:", roles}}
		if !identity.ExpiresAt.IsZero() {
			facts = append(facts, []string{"Expires:", stamp(identity.ExpiresAt)})
		}
		return out.show(identity, table(facts...))
	})
}

// describeLimit is empty for no limit.
func describeLimit(l v1alpha1.TokenLimit) string {
	if l.IsZero() {
		return ""
	}
	return fmt.Sprintf("limited to setting %s in %s",
		cmp.Or(strings.Join(l.Parameters, ", "), "any parameter"), cmp.Or(strings.Join(l.Environments, ", "), "any environment"))
}

func describeGrants(grants []v1alpha1.Grant) string {
	if len(grants) == 0 {
		return "no role; ask the server's administrator for one"
	}
	var parts []string
	for _, grant := range grants {
		place := grant.Tenant
		if place == v1alpha1.AllTenants {
			place = "all tenants"
		}
		switch {
		case grant.ClonesOf != "":
			place += " for the clones of " + grant.ClonesOf
		case grant.Selector != "":
			place += " for [" + grant.Selector + "]"
		}
		parts = append(parts, fmt.Sprintf("%s in %s", grant.Role, place))
	}
	return strings.Join(parts, ", ")
}
