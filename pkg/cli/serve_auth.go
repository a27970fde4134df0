package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/internal/auth"
)

func jwtFlags(flags *pflag.FlagSet, config *auth.Config) {
	config.Groups = auth.Groups{}
	flags.StringVar(&config.PublicKeyFile, "jwt-public-key", "",
		"the `path` of PEM public keys or certificates that verify JWTs, in place of discovery (also $"+publicKeyVariable+")")
	flags.StringVar(&config.Issuer, "oidc-issuer", "", "the `URL` of the issuer of JWTs, from which its keys are discovered")
	flags.StringVar(&config.Audience, "oidc-audience", "", "the audience that JWTs must have (required with an issuer or a public key)")
	flags.StringVar(&config.CAFile, "oidc-ca-file", "", "the `path` of further PEM authorities to trust for the issuer")
	flags.StringVar(&config.NameClaim, "oidc-name-claim", "sub", "the claim that names the caller in the event log")
	flags.Var(wordList(&config.RolesClaims, "roles"), "oidc-roles-claim", "the claims that hold roles or groups; dots reach into objects")
	flags.StringVar(&config.RolePrefix, "oidc-role-prefix", "stackbridge:", "what comes before TENANT:ROLE in a role")
	flags.Var(flagValue{placeholder: "grants", set: config.Groups.Add}, "oidc-groups",
		"what existing groups may do, as GROUP=TENANT:ROLE,TENANT:ROLE with semicolons between groups")
	flags.StringVar(&config.ClientID, "oidc-client-id", "",
		"the public client that stackbridge login signs people in with (default: the audience)")
	flags.Var(wordList(&config.Scopes, "openid,profile,email,offline_access"), "oidc-scopes", "the scopes that stackbridge login asks for")
}

// checkSignIn refuses settings that let nobody in, or that would be ignored.
func (o *serveOptions) checkSignIn() error {
	if !o.jwt.Enabled() {
		for flag, origin := range o.from {
			if strings.HasPrefix(flag, "oidc-") {
				return fmt.Errorf("%s has no effect without STACKBRIDGE_OIDC_ISSUER or STACKBRIDGE_JWT_PUBLIC_KEY", origin)
			}
		}
		if o.token == "" {
			return errors.New("nobody could sign in; " +
				"set STACKBRIDGE_TOKEN to a long random string, or STACKBRIDGE_OIDC_ISSUER, or STACKBRIDGE_JWT_PUBLIC_KEY")
		}
	}
	return o.from.blame(checkToken(o.token), "token")
}

// loadVerifier reads the keys of JWTs, if any are accepted.
func (o *serveOptions) loadVerifier(ctx context.Context) (err error) {
	if !o.jwt.Enabled() {
		return nil
	}
	o.verifier, err = auth.New(ctx, o.jwt, o.Log)
	if fault, ok := errors.AsType[auth.SettingError](err); ok {
		return o.from.blame(fault.Err, fault.Flag)
	}
	return err
}
