package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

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
