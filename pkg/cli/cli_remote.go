package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/login"
)

// remote is the server and tenant that a command works on.
type remote struct {
	*client.Client
	target
	// token and tenant are empty unless they were given.
	token, tenant string
}

type remoteRun func(ctx context.Context, r *remote, args []string) error

// online makes cmd one that talks to a server about a tenant. It comes after cmd's own flags.
func (c *console) online(cmd *cobra.Command, run remoteRun) *cobra.Command {
	r := &remote{}
	tenantFlag(cmd, &r.tenant)
	return c.withServer(cmd, r, run)
}

// acrossTenants is online for a command that can speak of all tenants in place of one.
func (c *console) acrossTenants(cmd *cobra.Command, usage string, run remoteRun) *cobra.Command {
	all := cmd.Flags().BoolP("all-tenants", "A", false, usage)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if *all {
			if r.tenant != "" {
				return badInput("give either --tenant or --all-tenants")
			}
			r.tenant = v1alpha1.AllTenants
		}
		return run(ctx, r, args)
	})
}

// withServer makes cmd connect r before it runs.
func (c *console) withServer(cmd *cobra.Command, r *remote, run remoteRun) *cobra.Command {
	r.addFlags(cmd)
	cmd.Flags().StringVar(&r.token, "token", "",
		"the bearer token (default $STACKBRIDGE_TOKEN, which other users cannot see, or the login's)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.connect(cmd, r); err != nil {
			return err
		}
		if slices.Contains(args, "") {
			return badInput("an argument is empty")
		}
		err := run(cmd.Context(), r, args)
		switch {
		case client.StatusCode(err) != http.StatusUnauthorized:
			return suggestAuthority(err)
		case r.token == "":
			return fmt.Errorf("%w; run stackbridge login", err)
		}
		return fmt.Errorf("%w; check STACKBRIDGE_TOKEN", err)
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		return c.complete(cmd, r, args), cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}

// connect looks at the saved logins only for what flags and variables leave open.
func (c *console) connect(cmd *cobra.Command, r *remote) (err error) {
	if err := c.readGiven(cmd, "server", "token", "ca-file"); err != nil {
		return err
	}
	reason, err := reasonOption(cmd)
	if err != nil {
		return err
	}
	var saved bool
	if r.server == "" || r.token == "" {
		if saved, err = c.fillFromLogins(&r.target); err != nil {
			return err
		}
	}
	switch {
	case r.token != "":
		r.Client, err = r.dial(r.token, reason)
	case saved:
		r.Client, err = r.dial("", reason, client.WithTokenSource(c.savedToken(r.target)))
	default:
		err = badInput("you are not signed in to this server; run stackbridge login, or set STACKBRIDGE_TOKEN")
	}
	return err
}

const (
	configDirVariable    = "STACKBRIDGE_CONFIG_DIR"
	clientSecretVariable = "STACKBRIDGE_CLIENT_SECRET"
)

// userConfigDir is empty for a user who has no home.
func userConfigDir() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "stackbridge")
}

func (c *console) logins() login.Folder {
	return login.Folder(cmp.Or(c.getenv(configDirVariable), c.configDir))
}

func (c *console) clientSecret() string { return strings.TrimSpace(c.getenv(clientSecretVariable)) }

// target says how to reach a server.
type target struct{ server, caFile string }

func serverFlag(cmd *cobra.Command, server *string) {
	cmd.Flags().StringVar(server, "server", "", "the server's URL (default $STACKBRIDGE_SERVER, or that of the last login)")
}

func (t *target) addFlags(cmd *cobra.Command) {
	serverFlag(cmd, &t.server)
	cmd.Flags().StringVar(&t.caFile, "ca-file", "",
		"the `path` of further PEM authorities to trust (default $STACKBRIDGE_CA_FILE, or that of the login)")
}

// readGiven fills flags from their variables. It refuses an empty flag, so that an unset
// shell variable cannot stand for the saved login and its server.
func (c *console) readGiven(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return badInput("--%s is empty", name)
		}
	}
	return c.fromEnvironment(cmd.Flags(), names...)
}

// fillFromLogins fills what t lacks from the saved logins, and reports whether its server has one.
func (c *console) fillFromLogins(t *target) (bool, error) {
	saved, err := c.logins().Read()
	if err != nil {
		return false, badInput("%w", err)
	}
	t.server = cmp.Or(t.server, saved.Current)
	if t.server == "" {
		return false, badInput("no server is given; run stackbridge login --server URL, or set STACKBRIDGE_SERVER")
	}
	found, ok := saved.Servers[login.Key(t.server)]
	t.caFile = cmp.Or(t.caFile, found.CAFile)
	return ok, nil
}

func (t target) dial(token string, options ...client.Option) (*client.Client, error) {
	if err := checkToken(token); err != nil {
		return nil, err
	}
	roots, err := auth.RootCAs(t.caFile)
	if err != nil {
		return nil, badInput("--ca-file: %w", err)
	}
	dialed, err := client.New(t.server, token, append(options, client.WithRootCAs(roots))...)
	if err != nil {
		return nil, badInput("%w", err)
	}
	return dialed, nil
}

func suggestAuthority(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; to trust a private one, give --ca-file or set STACKBRIDGE_CA_FILE", err)
	}
	return err
}

// checkToken refuses a token that would not survive an HTTP header.
func checkToken(token string) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return badInput("the token must be printable ASCII, without spaces")
	}
	return nil
}

// savedToken fails with the status that the server would give, so that a wait outlasts an issuer that is away.
func (c *console) savedToken(t target) client.TokenSource {
	return func(ctx context.Context) (string, error) {
		token, err := c.logins().Token(ctx, t.server, c.clientSecret(), t.caFile)
		if err == nil {
			return token, nil
		}
		status := http.StatusServiceUnavailable
		if _, ok := errors.AsType[login.RefusedError](err); ok {
			status = http.StatusUnauthorized
		}
		return "", &client.Error{Status: status, Detail: fmt.Sprintf("the login cannot be renewed: %s", err)}
	}
}
