package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/model"
)

// remote is the server and tenant that a command works on.
type remote struct {
	*client.Client
	server, token string
	// tenant is empty unless it was given.
	tenant string
}

// online makes cmd one that talks to a server. It comes after cmd's own flags.
func (c *console) online(cmd *cobra.Command, run func(ctx context.Context, r *remote, args []string) error) *cobra.Command {
	r := &remote{}
	tenantFlag(cmd, &r.tenant)
	cmd.Flags().StringVar(&r.server, "server", "", "the server's URL (default $STACKBRIDGE_SERVER)")
	cmd.Flags().StringVar(&r.token, "token", "", "the bearer token (default $STACKBRIDGE_TOKEN, which other users cannot see)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.connect(cmd, r); err != nil {
			return err
		}
		if slices.Contains(args, "") {
			return badInput("an argument is empty")
		}
		err := run(cmd.Context(), r, args)
		if client.StatusCode(err) == http.StatusUnauthorized {
			return fmt.Errorf("%w; check STACKBRIDGE_TOKEN", err)
		}
		return err
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		return c.complete(cmd, r, args), cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}

func (c *console) connect(cmd *cobra.Command, r *remote) (err error) {
	if err := c.fromEnvironment(cmd.Flags(), "server", "token"); err != nil {
		return err
	}
	switch {
	case r.server == "":
		return badInput("no server is given; set STACKBRIDGE_SERVER to its URL")
	case r.token == "":
		return badInput("no token is given; set STACKBRIDGE_TOKEN")
	}
	if err := checkToken(r.token); err != nil {
		return err
	}
	if r.Client, err = client.New(r.server, r.token); err != nil {
		return badInput("%w", err)
	}
	return nil
}

// checkToken refuses a token that would not survive an HTTP header.
func checkToken(token string) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return badInput("the token must be printable ASCII, without spaces")
	}
	return nil
}

// parseKind reads a kind of document, in the singular or the plural.
func parseKind(word string) (string, error) {
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "stack":
		return v1alpha1.KindStack, nil
	case "environment", "env":
		return v1alpha1.KindEnvironment, nil
	case "cluster":
		return v1alpha1.KindCluster, nil
	}
	return "", badInput("%q is no kind of document; use stack, environment or cluster", word)
}

// qualified names a document the way that output does: with its tenant, unless that is the default one.
func qualified(tenant, name string) string {
	if cmp.Or(tenant, v1alpha1.DefaultTenant) == v1alpha1.DefaultTenant {
		return name
	}
	return tenant + "/" + name
}

// commandFor spells out a command on an environment, for a hint.
func commandFor(verb, tenant, name string) string {
	if qualified(tenant, name) == name {
		return fmt.Sprintf("stackbridge %s %s", verb, name)
	}
	return fmt.Sprintf("stackbridge %s %s -n %s", verb, name, tenant)
}

// names lists the stored documents of a kind. A shell gets these, so it drops what is no name.
func (r *remote) names(ctx context.Context, kind string) []string {
	listed, _ := r.list(ctx, kind)
	var names []string
	for _, row := range listed.rows {
		if model.CheckName(row[0]) == nil {
			names = append(names, row[0])
		}
	}
	return names
}
