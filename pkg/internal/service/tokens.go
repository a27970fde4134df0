package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	daySeconds       = 24 * 60 * 60
	defaultTokenDays = 30
	longestTokenDays = 365
	maxLimitNames    = 1000
)

// Identify returns the holder of an API token. Nothing is cached, so a revocation holds at once on every server.
func (s *Service) Identify(ctx context.Context, secret string) (access.Caller, error) {
	return within(ctx, s.store.View, func(tx *store.Tx) (access.Caller, error) {
		if err := checkConfirmed(ctx, tx, ErrUnauthenticated, "no API token is honoured"); err != nil {
			return access.Caller{}, err
		}
		token, err := tx.TokenByHash(ctx, hashSecret(secret))
		switch {
		case errors.Is(err, store.ErrNotFound):
			return access.Caller{}, fail(ErrUnauthenticated, "the token is unknown, or has been revoked")
		case err != nil:
			return access.Caller{}, err
		case token.Expired:
			return access.Caller{}, fail(ErrUnauthenticated, "the token expired at %s", token.ExpiresAt.Format(time.RFC3339))
		}
		caller := access.Caller{
			Name:   tokenActor(token.Tenant, token.Name),
			Grants: []v1alpha1.Grant{{Tenant: token.Tenant, Role: token.Role, Reach: token.Reach}},
		}
		if !token.Limit.IsZero() {
			caller.Grants = []v1alpha1.Grant{}
			caller.Limit = &access.Limit{Tenant: token.Tenant, TokenLimit: token.Limit}
		}
		caller.Token = token.ID
		caller.ExpiresAt = token.ExpiresAt
		caller.Makers, err = tx.TokenMakers(ctx, token.ID)
		return caller, err
	})
}

// CreateToken makes an API token for a tenant, or for [v1alpha1.AllTenants]. Only that
// tenant's admin may, so no token has more than its creator.
func (s *Session) CreateToken(ctx context.Context, tenant string, request v1alpha1.TokenRequest) (v1alpha1.CreatedToken, error) {
	if err := cmp.Or(s.need(v1alpha1.RoleAdmin, tenant), s.checkTokenRequest(tenant, request)); err != nil {
		return v1alpha1.CreatedToken{}, err
	}
	secret := v1alpha1.TokenPrefix + rand.Text()
	return edit(ctx, s, tenant, func(tx *store.Tx) (none v1alpha1.CreatedToken, err error) {
		if err := checkConfirmed(ctx, tx, ErrConflict, "no API token is created"); err != nil {
			return none, err
		}
		if _, err := tx.Token(ctx, tenant, request.Name); !errors.Is(err, store.ErrNotFound) {
			return none, cmp.Or(err, fail(ErrConflict, "token %s exists; revoke it, or choose another name", request.Name))
		}
		if request.ClonesOf != "" {
			if _, err := environment(ctx, tx, tenant, request.ClonesOf); err != nil {
				return none, err
			}
		}
		token, err := tx.AddToken(ctx, store.NewToken{
			Grant: grantOf(tenant, request), Name: request.Name, Hash: hashSecret(secret),
			Lifetime:  time.Duration(cmp.Or(request.LifetimeSeconds, defaultTokenDays*daySeconds)) * time.Second,
			CreatedBy: s.caller.Name, Parent: s.caller.Token, Limit: request.Limit,
		})
		if errors.Is(err, store.ErrNotFound) {
			return none, fail(ErrUnauthenticated, "the token has been revoked")
		} else if err != nil {
			return none, err
		}
		_, role, _ := strings.Cut(grantOf(tenant, request).String(), ":")
		detail := fmt.Sprintf("%s until %s", role, token.ExpiresAt.Format(time.RFC3339))
		return v1alpha1.CreatedToken{Token: token.Token, Secret: secret}, s.recordToken(ctx, tx, token, "create", detail)
	})
}

func grantOf(tenant string, request v1alpha1.TokenRequest) v1alpha1.Grant {
	return v1alpha1.Grant{Tenant: tenant, Role: request.Role, Reach: request.Reach}
}

func (s *Session) checkTokenRequest(tenant string, request v1alpha1.TokenRequest) error {
	if err := access.CheckGrant(grantOf(tenant, request)); err != nil {
		return fail(ErrInvalid, "%v", err)
	}
	if request.LifetimeSeconds < 0 || request.LifetimeSeconds > longestTokenDays*daySeconds {
		return fail(ErrInvalid, "a token's lifetime must be from a second to %d days", longestTokenDays)
	}
	if tenant != v1alpha1.AllTenants && !s.exists(tenant) {
		return fail(ErrInvalid, noTenant, tenant)
	}
	return cmp.Or(checkNames(request.Name), checkLimit(tenant, request))
}

func checkLimit(tenant string, request v1alpha1.TokenRequest) error {
	limit := request.Limit
	switch {
	case limit.IsZero():
		return nil
	case request.Role != v1alpha1.RoleDeployer || tenant == v1alpha1.AllTenants:
		return fail(ErrInvalid, "a token that is limited to environments or parameters needs the role deployer, in one tenant")
	case request.Limited():
		return fail(ErrInvalid, "a token is limited to setting parameters, to a selector, or to clones; choose one")
	case len(limit.Environments)+len(limit.Parameters) > maxLimitNames:
		return fail(ErrInvalid, "a token's limit has at most %d names", maxLimitNames)
	}
	return cmp.Or(checkEach(limit.Parameters, model.CheckParameterName), checkNames(limit.Environments...))
}

// Tokens lists a tenant's API tokens, or all for [v1alpha1.AllTenants].
func (s *Session) Tokens(ctx context.Context, tenant string) ([]v1alpha1.Token, error) {
	if err := s.need(v1alpha1.RoleAdmin, tenant); err != nil {
		return nil, err
	}
	return view(ctx, s, func(tx *store.Tx) ([]v1alpha1.Token, error) {
		tokens, err := tx.Tokens(ctx, tenant)
		return mapped(tokens, describeToken), err
	})
}

// RevokeToken ends an API token and all that were created with it, and returns them.
func (s *Session) RevokeToken(ctx context.Context, tenant, name string) ([]v1alpha1.Token, error) {
	if err := cmp.Or(s.need(v1alpha1.RoleAdmin, tenant), checkNames(name)); err != nil {
		return nil, err
	}
	return edit(ctx, s, tenant, func(tx *store.Tx) ([]v1alpha1.Token, error) {
		revoked, err := tx.DeleteToken(ctx, tenant, name)
		if len(revoked) == 0 {
			return nil, cmp.Or(err,
				fail(ErrNotFound, "there is no token %q in tenant %s; %s shows them", name, tenant, phrase.Command(tenant, "token list")))
		}
		for _, token := range revoked {
			detail := ""
			if token.Tenant != tenant || token.Name != name {
				detail = "along with " + tokenActor(tenant, name)
			}
			if err := s.recordToken(ctx, tx, token, "revoke", detail); err != nil {
				return nil, err
			}
		}
		return mapped(revoked, describeToken), nil
	})
}

func (s *Session) recordToken(ctx context.Context, tx *store.Tx, token store.Token, action, detail string) error {
	return tx.Record(ctx, Ref{v1alpha1.KindToken, token.Tenant, token.Name}.event(s.caller.Name, action, detail))
}

func tokenActor(tenant, name string) string { return "token:" + tenant + "/" + name }

func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func describeToken(stored store.Token) v1alpha1.Token { return stored.Token }
