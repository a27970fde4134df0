package rest

import (
	"context"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const tokensPath = "/tenants/{tenant}/tokens"

func (s *Server) tokenRoutes() {
	create := operation("createToken", "POST "+tokensPath, "Create an API token; with the tenant *, one for all tenants")
	create.DefaultStatus = http.StatusCreated
	answer(s, create, func(ctx context.Context, in *withBody[v1alpha1.TokenRequest]) (v1alpha1.CreatedToken, error) {
		return s.session(ctx).CreateToken(ctx, in.tenant, in.Body)
	})
	list(s, operation("listTokens", "GET "+tokensPath, "List a tenant's API tokens; with the tenant *, all"),
		func(ctx context.Context, in *request) ([]v1alpha1.Token, error) {
			return s.session(ctx).Tokens(ctx, in.tenant)
		})
	list(s, operation("revokeToken", "DELETE "+tokensPath+"/{name}", "Revoke an API token and those created with it, and list them"),
		func(ctx context.Context, in *request) ([]v1alpha1.Token, error) {
			return s.session(ctx).RevokeToken(ctx, in.tenant, in.name)
		})
}
