package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/login"
)

const (
	// loginTimeout is how long a person has to sign in.
	loginTimeout = 10 * time.Minute
	// maxTokenBytes is more than the server takes in a header.
	maxTokenBytes = 128 << 10
)

type loginOptions struct {
	target
	// given wins over what the server says.
	given                                 v1alpha1.SignIn
	port                                  uint16
	device, clientCredentials, tokenStdin bool
}

func (c *console) loginCommand() *cobra.Command {
	var o loginOptions
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Sign in to a server, and save the login",
		Long: `Sign in at the issuer that the server names, by default in a browser. The login is
saved for that server alone, is renewed as it expires, and makes that server the
default. It is kept in STACKBRIDGE_CONFIG_DIR, or else in the user's configuration
folder, such as ~/.config/stackbridge.

A client's secret is read from STACKBRIDGE_CLIENT_SECRET and is not saved, so
keep that set for as long as the login is to be renewed.`,
		Example: `  stackbridge login --server https://stackbridge.example.com

  # On a machine without a browser
  stackbridge login --server https://stackbridge.example.com --device

  # In a pipeline, with STACKBRIDGE_SERVER and STACKBRIDGE_CLIENT_SECRET set
  stackbridge login --client-credentials --client-id shop-ci

  # With an API token
  stackbridge login --server https://stackbridge.example.com --token-stdin < token.txt`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(c.readGiven(cmd, "server", "ca-file"), o.check(c.clientSecret())); err != nil {
				return err
			}
			return suggestAuthority(c.login(cmd.Context(), o))
		},
	}
	o.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.device, "device", false, "confirm a code on any device, in place of opening a browser here")
	flags.BoolVar(&o.clientCredentials, "client-credentials", false,
		"sign in as the client --client-id, with the secret $STACKBRIDGE_CLIENT_SECRET")
	flags.BoolVar(&o.tokenStdin, "token-stdin", false, "save the token that standard input gives")
	flags.StringVar(&o.given.Issuer, "issuer", "", "the issuer's `URL` (default: the one that the server names)")
	flags.StringVar(&o.given.ClientID, "client-id", "", "the client to sign in with (default for people: the one that the server names)")
	flags.Var(wordList(&o.given.Scopes, ""), "scopes", "the scopes to ask for (default for people: those that the server names)")
	flags.Uint16Var(&o.port, "port", 0, "the `port` of http://127.0.0.1:PORT/callback, to which the browser returns (default: a free one)")
	return cmd
}

func (o loginOptions) check(clientSecret string) error {
	if server, err := url.Parse(o.server); err == nil && server.User != nil {
		return badInput("the server's URL must not hold a user or a password")
	}
	switch {
	case o.device && o.clientCredentials, o.tokenStdin && (o.device || o.clientCredentials):
		return badInput("give only one of --device, --client-credentials and --token-stdin")
	case o.clientCredentials && (o.given.ClientID == "" || clientSecret == ""):
		return badInput("--client-credentials needs --client-id, and the client's secret in %s", clientSecretVariable)
	}
	return nil
}

func (c *console) login(ctx context.Context, o loginOptions) (err error) {
	if _, err := c.fillFromLogins(&o.target); err != nil {
		return err
	}
	if o.caFile != "" {
		// Later commands run in other folders.
		if o.caFile, err = filepath.Abs(o.caFile); err != nil {
			return err
		}
	}
	obtained, err := c.obtain(ctx, o)
	if _, ok := errors.AsType[login.RefusedError](err); ok {
		return badInput("%w", err)
	} else if err != nil {
		return err
	}

	server, err := o.dial(obtained.Token)
	if err != nil {
		return err
	}
	identity, err := server.WhoAmI(ctx)
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	key := login.Key(o.server)
	err = c.logins().Update(ctx, func(saved *login.Saved) error {
		saved.Current = key
		saved.Servers[key] = obtained
		return nil
	})
	if err != nil {
		return err
	}
	say(c.out, "Signed in to %s as %s, with %s", key, identity.Name, describeGrants(identity.Grants))
	if auth.CheckPrivate(key) != nil {
		say(c.err, "Warning: the server's URL is not https://, so others on the network can read the token.")
	}
	if c.getenv(variableOf("token")) != "" {
		say(c.err, "Warning: STACKBRIDGE_TOKEN is set, and wins over this login.")
	}
	return nil
}

// obtain gets a token in the way that the options choose.
func (c *console) obtain(ctx context.Context, o loginOptions) (login.Login, error) {
	if o.tokenStdin {
		token, err := c.readToken()
		return login.Login{Token: token, CAFile: o.caFile}, err
	}
	issuer, err := o.findIssuer(ctx)
	if err != nil {
		return login.Login{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	switch {
	case o.clientCredentials:
		return issuer.ByClientCredentials(ctx, c.clientSecret())
	case o.device:
		return issuer.ByDevice(ctx, func(address, code string) { say(c.err, "Open %s and enter the code %s", address, code) })
	}
	return issuer.ByBrowser(ctx, o.port, func(address string) {
		say(c.err, "Sign in at this address. If this machine has no browser, use --device.\n  %s", address)
		// It may not return before the browser ends. If it fails, the user has the address.
		go func() { _ = c.browse(address) }()
	})
}

func (o loginOptions) findIssuer(ctx context.Context) (*login.Issuer, error) {
	server, err := o.dial("")
	if err != nil {
		return nil, err
	}
	signIn, err := server.SignIn(ctx)
	if err != nil {
		return nil, err
	}
	signIn.Issuer = cmp.Or(o.given.Issuer, signIn.Issuer)
	signIn.ClientID = cmp.Or(o.given.ClientID, signIn.ClientID)
	if o.given.Scopes != nil || o.clientCredentials {
		signIn.Scopes = o.given.Scopes
	}
	switch {
	case signIn.Issuer == "":
		return nil, badInput("the server names no issuer; give --issuer, or a token with --token-stdin")
	case signIn.ClientID == "":
		return nil, badInput("the server names no client; give --client-id")
	}
	return login.Discover(ctx, signIn, o.caFile)
}

func (c *console) readToken() (string, error) {
	data, err := c.readHidden("Paste the token, and press Enter.", maxTokenBytes)
	token := strings.TrimSpace(string(cleanInput(data)))
	if err == nil && token == "" {
		err = badInput("standard input holds no token")
	}
	return token, err
}
