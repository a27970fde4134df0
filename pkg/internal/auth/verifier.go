// Package auth turns a JWT from a company's sign-in into a caller with roles.
package auth

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
)

// The errors of [Verifier.Verify] wrap one of these, and are fit to show to whoever sent the token.
var (
	ErrInvalid    = errors.New("the token is not valid")
	ErrIssuerAway = errors.New("the token cannot be checked, because its issuer does not give its keys; try again")
)

var errNoAudience = errors.New("JWTs need an audience, or those meant for any other service would pass; " +
	"set --oidc-audience or STACKBRIDGE_OIDC_AUDIENCE to what their claim aud holds")

// Algorithms are those that a JWT may be signed with. With HMAC, the public key would be enough to sign.
func Algorithms() []jose.SignatureAlgorithm {
	return []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	}
}

// SettingError is a fault in a [Config].
type SettingError struct {
	// Flag names the setting, without dashes in front.
	Flag string
	Err  error
}

func (e SettingError) Error() string { return "--" + e.Flag + ": " + e.Err.Error() }

// Config says whose JWTs are accepted.
type Config struct {
	// PublicKeyFile holds the keys. Without it they are discovered from the Issuer.
	PublicKeyFile string
	// CAFile holds further authorities to trust when reaching the Issuer.
	CAFile string
	// SignIn has the issuer and audience to check, and what clients are told.
	v1alpha1.SignIn
	Mapping
}

// Enabled reports whether the Config has a source of keys.
func (c Config) Enabled() bool { return c.PublicKeyFile != "" || c.Issuer != "" }

// keySource gives the keys that may have signed a token with a key ID, which can be empty.
type keySource interface {
	keys(ctx context.Context, id string) ([]crypto.PublicKey, error)
}

// Verifier checks JWTs. It is safe for concurrent use.
type Verifier struct {
	config Config
	checks oidc.Config
	source keySource
}

// New returns a Verifier, or a [SettingError]. An issuer that is away is no error.
func New(ctx context.Context, config Config, log *slog.Logger) (v *Verifier, err error) {
	if strings.TrimSpace(config.Audience) == "" {
		if config.PublicKeyFile != "" {
			return nil, SettingError{"jwt-public-key", errNoAudience}
		}
		return nil, SettingError{"oidc-issuer", errNoAudience}
	}
	v = &Verifier{config: config, checks: oidc.Config{ClientID: config.Audience, SkipIssuerCheck: config.Issuer == ""}}
	for _, algorithm := range Algorithms() {
		v.checks.SupportedSigningAlgs = append(v.checks.SupportedSigningAlgs, string(algorithm))
	}
	if config.PublicKeyFile == "" {
		if v.source, err = discover(ctx, config, log); err != nil {
			return nil, err
		}
		return v, nil
	}

	if config.CAFile != "" {
		return nil, SettingError{"oidc-ca-file", errors.New(
			"it has no effect, because with a public key the server does not reach the issuer")}
	}
	if v.source, err = readKeys(config.PublicKeyFile); err != nil {
		return nil, SettingError{"jwt-public-key", err}
	}
	if config.Issuer == "" {
		log.Warn("the issuer of JWTs is not checked; set --oidc-issuer")
	}
	return v, nil
}

// SignIn says where clients get a token. It is empty for a nil Verifier.
func (v *Verifier) SignIn() v1alpha1.SignIn {
	if v == nil {
		return v1alpha1.SignIn{}
	}
	signIn := v.config.SignIn
	signIn.ClientID = cmp.Or(signIn.ClientID, signIn.Audience)
	return signIn
}

// CAFile holds further authorities to trust when reaching the issuer.
func (v *Verifier) CAFile() string { return v.config.CAFile }

// Verify checks a JWT's signature, issuer, audience and times, and returns its holder.
func (v *Verifier) Verify(ctx context.Context, jwt string) (access.Caller, error) {
	signed, err := jose.ParseSignedCompact(jwt, Algorithms())
	if err != nil {
		return access.Caller{}, invalid("it is no JWT that is signed with an RSA, EC or Ed25519 key")
	}
	keys, err := v.source.keys(ctx, signed.Signatures[0].Header.KeyID)
	if err != nil {
		return access.Caller{}, err
	}
	token, err := oidc.NewVerifier(v.config.Issuer, &oidc.StaticKeySet{PublicKeys: keys}, &v.checks).Verify(ctx, jwt)
	if err != nil {
		return access.Caller{}, explain(err)
	}
	var payload claims
	if err := token.Claims(&payload); err != nil {
		return access.Caller{}, explain(err)
	}
	name, err := v.config.name(payload)
	if err != nil {
		return access.Caller{}, err
	}
	return access.Caller{Name: name, Grants: v.config.grants(payload), ExpiresAt: token.Expiry.UTC()}, nil
}

// explain may quote claims, because none is read before the signature has passed.
func explain(err error) error {
	expired, ok := errors.AsType[*oidc.TokenExpiredError](err)
	switch {
	case !ok:
		return invalid("%s", strings.TrimPrefix(err.Error(), "oidc: "))
	case expired.Expiry.IsZero():
		return invalid("it has no claim exp, and so would never expire")
	}
	return invalid("it expired at %s", expired.Expiry.UTC().Format(time.RFC3339))
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}
