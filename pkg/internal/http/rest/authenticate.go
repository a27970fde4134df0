package rest

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// admin is the actor behind the server's own token.
const admin = gate.ServerToken

type callKey struct{}

// call is who makes a request, and why.
type call struct {
	caller access.Caller
	reason string
}

// withCaller makes room in a request for its caller, who may do nothing until authenticate has filled it.
func withCaller(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), callKey{}, &call{}))
}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

func callerOf(ctx context.Context) *access.Caller { return &callOf(ctx).caller }

func (s *Server) session(ctx context.Context) *service.Session {
	return s.service.As(*callerOf(ctx)).Via(v1alpha1.RouteAPI).Because(callOf(ctx).reason)
}

// reasonOf refuses a reason before any work is done, since some changes start outside the database.
func reasonOf(r *http.Request) (string, *replyError) {
	reason, err := url.PathUnescape(r.Header.Get(v1alpha1.HeaderReason))
	if err != nil || !utf8.ValidString(reason) {
		return "", refuse(http.StatusBadRequest, "the header %s must be percent-encoded UTF-8; write %%25 for %%", v1alpha1.HeaderReason)
	}
	if len(reason) > v1alpha1.MaxReasonBytes {
		return "", refuse(http.StatusBadRequest, "a reason has at most %d bytes", v1alpha1.MaxReasonBytes)
	}
	return reason, nil
}

// authenticate finds out who calls. What they may do is for each use case to say.
func (s *Server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if _, err := s.admit(r.Context(), bearer(r)); err != nil {
			refusal := s.explain(r.Context(), "authenticate", err)
			if refusal.Status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", `Bearer realm="stackbridge"`)
			}
			refusal.write(w)
			return
		}
		reason, refusal := reasonOf(r)
		if refusal != nil {
			refusal.write(w)
			return
		}
		callOf(r.Context()).reason = reason
		next.ServeHTTP(w, r)
	})
}

// bearer is empty for a request that has no such token.
func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// admit makes the holder of a token the request's caller.
func (s *Server) admit(ctx context.Context, token string) (access.Caller, error) {
	caller, err := s.identify(ctx, token)
	if err == nil {
		*callerOf(ctx) = caller
	}
	return caller, err
}

func (s *Server) identify(ctx context.Context, token string) (access.Caller, error) {
	switch {
	case token == "":
		return access.Caller{}, refuse(http.StatusUnauthorized, "this route needs the header Authorization: Bearer TOKEN")
	case sameSecret(token, s.token):
		return access.With(admin, v1alpha1.RoleAdmin, v1alpha1.AllTenants), nil
	case strings.HasPrefix(token, v1alpha1.TokenPrefix):
		return s.service.Identify(ctx, token)
	case s.jwt != nil:
		return s.jwt.Verify(ctx, token)
	}
	return access.Caller{}, auth.ErrInvalid
}

// sameSecret compares hashes, so that its timing hides the length too.
func sameSecret(a, b string) bool {
	hashA, hashB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(hashA[:], hashB[:]) == 1
}

// signInPath is the one route below the prefix that needs no token.
const signInPath = "/sign-in"

func (s *Server) signInRoutes() {
	signIn := operation("getSignIn", "GET "+signInPath, "Say where to get a token")
	signIn.Security = []map[string][]string{{}}
	answer(s, signIn, func(context.Context, *struct{}) (v1alpha1.SignIn, error) { return s.jwt.SignIn(), nil })

	answer(s, operation("whoami", "GET /whoami", "Show the caller's name and roles"),
		func(ctx context.Context, _ *struct{}) (v1alpha1.Identity, error) {
			caller := callerOf(ctx)
			identity := v1alpha1.Identity{Name: caller.Name, Grants: caller.Grants, ExpiresAt: caller.ExpiresAt}
			if caller.Limit != nil {
				identity.Limit = caller.Limit.TokenLimit
			}
			return identity, nil
		})
}

const tokensPath = "/tenants/{tenant}/tokens"

func (s *Server) tokenRoutes() {
	create := operation("createToken", "POST "+tokensPath, "Create an API token; with the tenant *, one for all tenants")
	create.DefaultStatus = http.StatusCreated
	answer(s, create, func(ctx context.Context, in *withBody[v1alpha1.TokenRequest]) (v1alpha1.CreatedToken, error) {
		return s.session(ctx).CreateToken(ctx, in.tenant, in.Body)
	})
	list(s, operation("listTokens", "GET "+tokensPath, "List a tenant's API tokens; with the tenant *, all"),
		ofTenant(s, (*service.Session).Tokens))
	list(s, operation("revokeToken", "DELETE "+tokensPath+"/{name}", "Revoke an API token and those created with it, and list them"),
		named(s, (*service.Session).RevokeToken))
}
