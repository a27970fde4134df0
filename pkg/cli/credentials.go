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
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/login"
)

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
	cmd.Flags().StringVar(&t.caFile, "ca-file", "", "the `path` of further PEM authorities to trust (default $STACKBRIDGE_CA_FILE, or that of the login)")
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

// recall fills what t lacks from the saved logins, and reports whether its server has one.
func (c *console) recall(t *target) (bool, error) {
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
