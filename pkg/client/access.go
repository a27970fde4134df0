package client

import (
	"context"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// SignIn says where to get a token. It needs none.
func (c *Client) SignIn(ctx context.Context) (v1alpha1.SignIn, error) {
	return get[v1alpha1.SignIn](ctx, c, []string{"sign-in"}, nil)
}

// WhoAmI returns the name and roles that the client's token has.
func (c *Client) WhoAmI(ctx context.Context) (v1alpha1.Identity, error) {
	return get[v1alpha1.Identity](ctx, c, []string{"whoami"}, nil)
}

// CreateToken makes an API token for a tenant, or for [v1alpha1.AllTenants]. Its secret cannot be read again.
func (c *Client) CreateToken(ctx context.Context, tenant string, token v1alpha1.TokenRequest) (v1alpha1.CreatedToken, error) {
	return post[v1alpha1.CreatedToken](ctx, c, tenantPath(tenant, "tokens"), token)
}

// Tokens lists a tenant's API tokens, or all for [v1alpha1.AllTenants].
func (c *Client) Tokens(ctx context.Context, tenant string) ([]v1alpha1.Token, error) {
	return list[v1alpha1.Token](ctx, c, tenantPath(tenant, "tokens"))
}

// RevokeToken ends an API token and all that were created with it, and returns them.
func (c *Client) RevokeToken(ctx context.Context, tenant, name string) ([]v1alpha1.Token, error) {
	reply, err := call[v1alpha1.List[v1alpha1.Token]](ctx, c, request{method: http.MethodDelete, path: tenantPath(tenant, "tokens", name)})
	return reply.Items, err
}
