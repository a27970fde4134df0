package client

import (
	"context"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Deletion says what [Client.Delete] would do to an environment with these options, or gives its refusal.
func (c *Client) Deletion(ctx context.Context, tenant, name string, options DeleteOptions) (v1alpha1.Deletion, error) {
	return call[v1alpha1.Deletion](ctx, c, request{
		method: http.MethodGet, path: tenantPath(tenant, "environments", name, "deletion"), query: options.query(), ifMatch: options.IfMatch,
	})
}

// DeleteClaim deletes one of an environment's unused volume claims. One outside its namespace is named NAMESPACE/NAME.
func (c *Client) DeleteClaim(ctx context.Context, tenant, name, claim string) error {
	_, _, err := c.send(ctx, request{method: http.MethodDelete, path: tenantPath(tenant, "environments", name, "claims", claim)})
	return err
}
